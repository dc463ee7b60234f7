# The libraries that only gpubench needs.
if(NOT TARGET benchmark::benchmark)
  find_package(benchmark REQUIRED)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(JPEG REQUIRED)

# Makes the target system::NAME. The libraries' own package files need more than they do: oneDNN's OpenCL, and
# hwloc's the headers of libxml2.
function(find_system_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(system::${name} INTERFACE IMPORTED)
  target_link_libraries(system::${name} INTERFACE ${${name}_LIBRARY})
  target_include_directories(system::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()
find_system_library(dnnl dnnl.hpp)
find_system_library(hwloc hwloc.h)
find_system_library(uring liburing.h)
