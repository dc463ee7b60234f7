# Finds the benchmarks: each folder NAME of bench/benchmarks/ has its descriptor in NAME.cpp.
# Sets `descriptors`, and writes three files into the folder `generated`:
#   describe_benchmarks.cpp  calls every describe_NAME()
#   benchmark_kernels.inc    includes the descriptors that hold a GPUBENCH_KERNEL
#   benchmark_kernels.cu     gives those to nvcc
function(find_benchmarks generated)
  find_sources(files ${PROJECT_SOURCE_DIR}/bench/benchmarks/*/*.cpp)
  set(found "")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    if(NOT file MATCHES "/${name}/${name}.cpp$")
      continue()
    endif()
    list(APPEND found ${file})
    string(APPEND declarations "Benchmark describe_${name}();\n")
    string(APPEND calls "describe_${name}(), ")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(STRINGS ${file} kernels REGEX "^GPUBENCH_KERNEL\\(")
    if(kernels)
      string(APPEND kernel_includes "#include \"bench/benchmarks/${name}/${name}.cpp\"\n")
    endif()
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/describe_benchmarks.cpp CONTENT [[
#include "bench/benchmarks/benchmark.h"
namespace bench {
${declarations}std::vector<Benchmark> describe_benchmarks() { return {${calls}}; }
}
]])
  file(CONFIGURE OUTPUT ${generated}/benchmark_kernels.inc CONTENT "#define GPUBENCH_KERNELS_ONLY\n${kernel_includes}")
  file(CONFIGURE OUTPUT ${generated}/benchmark_kernels.cu CONTENT "#include \"benchmark_kernels.inc\"\n")
  set(descriptors ${found} PARENT_SCOPE)
endfunction()
