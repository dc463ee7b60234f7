find_package(GTest CONFIG REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_precompiled_header(test_header ${common_headers} <gmock/gmock.h>)
target_link_libraries(test_header PRIVATE GTest::gmock)

function(add_unit_tests name library)
  add_executable(${name}_tests ${ARGN})
  expose_folder(${name}_tests tests)
  target_link_libraries(${name}_tests PRIVATE ${library} fmt::fmt GTest::gmock GTest::gtest_main)
  use_precompiled_header(test_header ${name}_tests)
endfunction()

add_unit_tests(reports reports
  reports/comparison_test.cpp reports/input_test.cpp reports/report_test.cpp reports/soak_test.cpp)
add_unit_tests(bench training
  bench/cluster_test.cpp bench/harness_test.cpp bench/readings_test.cpp bench/system_test.cpp bench/training_test.cpp)
add_unit_tests(planner planner
  planner/catalog_test.cpp planner/money_test.cpp planner/network_test.cpp planner/property_test.cpp
  planner/rules_test.cpp
  planner/search_test.cpp planner/worked_values_test.cpp planner/workload_test.cpp)
set_source_files_properties(planner/search_test.cpp PROPERTIES COMPILE_DEFINITIONS SANITIZED=$<BOOL:${GPUBENCH_SANITIZE}>)
add_test(NAME brute_force COMMAND planner_tests --gtest_filter=*BruteForce*)
set_tests_properties(brute_force PROPERTIES LABELS slow COST 100)
foreach(name reports bench planner)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_filter=-*BruteForce*)
endforeach()

if(GPUBENCH_HAS_CUDA)
  add_unit_tests(sim cuda_kernels sim/planted_bugs_test.cpp)
  add_test(NAME simulator COMMAND launcher ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/four-cards.json -- $<TARGET_FILE:sim_tests>)
  add_subdirectory(headers)
else()
  message(NOTICE "Without CUDA, the tests of the GPU path are left out")
endif()

if(TARGET gpubench-mpi)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX QUIET)
  add_executable(bare_mpi peers/bare_mpi.cpp)
  target_link_libraries(bare_mpi PRIVATE MPI::MPI_CXX)
endif()

add_library(fuzz_targets STATIC fuzz/targets.cpp)
expose_folder(fuzz_targets tests)
target_link_libraries(fuzz_targets PUBLIC planner harness)
add_unit_tests(fuzz fuzz_targets fuzz/replay_test.cpp)
target_compile_definitions(fuzz_tests PRIVATE INPUTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs")
add_test(NAME fuzz_inputs COMMAND fuzz_tests)
# Always compiled, so that the linter sees it.
add_library(fuzzer_entry OBJECT fuzz/fuzzer.cpp)
target_link_libraries(fuzzer_entry PRIVATE fuzz_targets)
if(GPUBENCH_HAS_FUZZER)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzzer_entry fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
