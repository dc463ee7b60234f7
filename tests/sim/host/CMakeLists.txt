# Preloaded into every program of a test, most of which carry no sanitizer. It needs no CUDA.
add_library(simhost SHARED clock.cpp file_system.cpp)
set_target_properties(simhost PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/sim)
expose_folder(simhost tests)
target_compile_options(simhost PRIVATE -fno-sanitize=all)
target_link_options(simhost PRIVATE -fno-sanitize=all)
