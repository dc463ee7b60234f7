find_sources(common_sources common/*.cpp)
add_library(cpu_kernels STATIC ${common_sources} cpu/blas.cpp cpu/stream.cpp cuda/libraries.cpp)
expose_folder(cpu_kernels kernels)
target_compile_options(cpu_kernels PRIVATE -O3)
target_link_libraries(cpu_kernels PUBLIC ${CMAKE_DL_LIBS})

add_library(cpu_layers STATIC cpu/layers.cpp)
target_compile_options(cpu_layers PRIVATE -O3 -fno-trapping-math)
target_link_libraries(cpu_layers PUBLIC cpu_kernels PRIVATE OpenMP::OpenMP_CXX)

if(GPUBENCH_HAS_CUDA)
  add_library(cuda_kernels STATIC
    cuda/cufile.cpp cuda/elements.cpp cuda/launch.cu cuda/matmul.cpp cuda/nccl.cpp cuda/runtime.cpp
    cuda/training.cu)
  target_link_libraries(cuda_kernels PUBLIC cpu_kernels CUDA::cudart PRIVATE nlohmann_json::nlohmann_json)
  if(GPUBENCH_WERROR)
    target_compile_options(cuda_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
  endif()
endif()
