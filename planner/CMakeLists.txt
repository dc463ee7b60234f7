find_sources(sources */*.cpp)
find_sources(cli_sources cli/*.cpp)
find_sources(web_sources web/*.cpp)
list(REMOVE_ITEM sources ${cli_sources} ${web_sources})

add_library(planner STATIC ${sources})
expose_folder(planner planner)
file(GLOB retail_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data ${PROJECT_SOURCE_DIR}/data/retail/*.tsv)
embed_data(planner planner/catalog/retail.h planner::retail_files ${retail_files})
# The search's inner loops, and the loops over a tokenizer's strings and the retail catalog's names.
find_sources(hot_sources catalog/patterns.cpp catalog/product_name.cpp catalog/retail.cpp
  hardware/cooling.cpp hardware/power.cpp hardware/machine_model.cpp hardware/slots.cpp
  hardware/*_rules.cpp hardware/typical_power.cpp input/gguf_header.cpp search/search.cpp workload/architecture.cpp
  workload/gguf_mix.cpp workload/kv_cache.cpp workload/rates.cpp workload/weights.cpp)
target_link_libraries(planner PUBLIC reports)
optimize_sources(planner ${hot_sources})

list(FILTER cli_sources EXCLUDE REGEX "/(main|fit_driver).cpp$")
add_library(planner_cli STATIC ${cli_sources})
target_link_libraries(planner_cli PUBLIC planner command_line)

use_precompiled_header(common_header planner planner_cli)
compile_by_folder(planner planner_cli)

# With the tests it is also built for this machine, so that the linter sees it.
if(EMSCRIPTEN OR GPUBENCH_TESTS)
  add_executable(page ${web_sources})
  target_link_libraries(page PRIVATE planner_cli)
  set_target_properties(page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/web)
  use_precompiled_header(common_header page)
  compile_by_folder(page)
endif()
if(EMSCRIPTEN)
  # Files are mounted with WORKERFS, which reads only the bytes that are asked for. The stack is as large as on Linux.
  target_link_options(page PRIVATE -lworkerfs.js -sENVIRONMENT=worker -sMODULARIZE -sEXPORT_NAME=createProgram
    -sINVOKE_RUN=0 -sDYNAMIC_EXECUTION=0 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB
    -sEXPORTED_RUNTIME_METHODS=FS,callMain,stackSave,stackRestore)
  return()
endif()

add_executable(gpuplan cli/main.cpp)
target_link_libraries(gpuplan PRIVATE planner_cli)
use_precompiled_header(common_header gpuplan)

# For scripts/fit-model.
if(GPUBENCH_TESTS)
  add_executable(fit-driver cli/fit_driver.cpp)
  target_link_libraries(fit-driver PRIVATE planner_cli)
  set_target_properties(fit-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
