find_sources(sources */*.cpp)
find_sources(cli_sources cli/*.cpp)
list(REMOVE_ITEM sources ${cli_sources})

add_library(planner STATIC ${sources})
expose_folder(planner planner)
file(GLOB retail_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data ${PROJECT_SOURCE_DIR}/data/retail/*.tsv)
embed_data(planner planner/catalog/retail.h planner::retail_files ${retail_files})
# The search's inner loops, and the loops over a tokenizer's strings and the retail catalog's names.
find_sources(hot_sources catalog/patterns.cpp catalog/product_name.cpp catalog/retail.cpp
  hardware/cooling.cpp hardware/power.cpp hardware/machine_model.cpp hardware/slots.cpp
  hardware/*_rules.cpp hardware/typical_power.cpp input/gguf_header.cpp search/search.cpp workload/architecture.cpp
  workload/gguf_mix.cpp workload/kv_cache.cpp workload/rates.cpp workload/weights.cpp)
optimize_sources(${hot_sources})
target_link_libraries(planner PUBLIC reports)

list(FILTER cli_sources EXCLUDE REGEX "/(main|fit_driver).cpp$")
add_library(planner_cli STATIC ${cli_sources})
target_link_libraries(planner_cli PUBLIC planner command_line)

add_executable(gpuplan cli/main.cpp)
target_link_libraries(gpuplan PRIVATE planner_cli)
use_precompiled_header(common_header planner planner_cli gpuplan)

# For scripts/fit-model.
if(GPUBENCH_TESTS)
  add_executable(fit-driver cli/fit_driver.cpp)
  target_link_libraries(fit-driver PRIVATE planner_cli)
  set_target_properties(fit-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
