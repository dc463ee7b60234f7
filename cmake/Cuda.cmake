# Enables CUDA when nvcc is found, and sets GPUBENCH_HAS_CUDA.
set(GPUBENCH_HAS_CUDA OFF)
if(GPUBENCH_CUDA AND NOT CMAKE_CUDA_COMPILER)
  find_program(nvcc_on_path nvcc NO_CACHE)
  foreach(nvcc $ENV{CUDACXX} ${PROJECT_SOURCE_DIR}/.toolkit/cuda/bin/nvcc ${nvcc_on_path} /usr/local/cuda/bin/nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE nvcc_banner ERROR_QUIET)
    if(nvcc_banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      file(REAL_PATH ${nvcc} CMAKE_CUDA_COMPILER)
      break()
    endif()
  endforeach()
  # A package for other machines must measure their GPUs.
  if(NOT CMAKE_CUDA_COMPILER AND GPUBENCH_PORTABLE_TOOLS)
    fetch_tools(GPUBENCH_CUDA_TOOLS cuda12)
    set(CMAKE_CUDA_COMPILER ${GPUBENCH_CUDA_TOOLS}/bin/nvcc)
  endif()
endif()
if(NOT GPUBENCH_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(NOTICE "Building without CUDA (it takes nvcc 12 or later): GPUs will be listed but not measured")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # CMake's "all-major" lists architectures that newer toolkits have dropped, so ask nvcc.
  # A cubin serves later minor versions of its major; the last entry adds PTX for later cards.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE nvcc_codes)
  foreach(architecture 50 60 70 75 80 90 100 110 120)
    if(nvcc_codes MATCHES "sm_${architecture}\n")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture}-real)
      set(newest_architecture ${architecture})
    endif()
  endforeach()
  list(APPEND CMAKE_CUDA_ARCHITECTURES ${newest_architecture}-virtual)
endif()

# The simulated GPU stands in for the shared runtime.
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
# Device code keeps to C++17: CMake before 3.25.2 cannot ask nvcc for C++20.
set(CMAKE_CUDA_STANDARD 17)
find_package(CUDAToolkit 12 REQUIRED)
set(GPUBENCH_HAS_CUDA ON)
