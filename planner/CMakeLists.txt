add_library(planner STATIC
  advice/advise.cpp
  advice/changes.cpp
  advice/speedups.cpp
  advice/variants.cpp
  advice/ways_to_fit.cpp
  catalog/catalog.cpp
  catalog/constants.cpp
  catalog/import_opendb.cpp
  catalog/import_skypilot.cpp
  catalog/models.cpp
  catalog/money.cpp
  catalog/part.cpp
  catalog/region.cpp
  evaluate.cpp
  input/build_file.cpp
  input/dates.cpp
  input/measured.cpp
  input/measured_training.cpp
  input/model_config.cpp
  input/model_types.cpp
  input/name_facts.cpp
  input/parts_list.cpp
  input/spreadsheet.cpp
  model/cooling.cpp
  model/layout.cpp
  model/power.cpp
  model/setup.cpp
  money/cost.cpp
  money/doubt.cpp
  money/rental.cpp
  money/verdict.cpp
  rules/advice.cpp
  rules/fit_rules.cpp
  rules/power_rules.cpp
  rules/rules.cpp
  rules/sizing_rules.cpp
  search/design.cpp
  search/infeasible.cpp
  search/layouts.cpp
  search/options.cpp
  search/reasons.cpp
  search/search.cpp
  search/upgrade.cpp
  view/catalog_view.cpp
  view/cost_json.cpp
  view/cost_view.cpp
  view/estimate_view.cpp
  view/plan_json.cpp
  view/plan_view.cpp
  view/scaling_view.cpp
  view/workload_json.cpp
  view/workload_view.cpp
  workload/batch_step.cpp
  workload/estimate.cpp
  workload/fabric.cpp
  workload/feed.cpp
  workload/fitted.cpp
  workload/footprint.cpp
  workload/link.cpp
  workload/network.cpp
  workload/prediction.cpp
  workload/rates.cpp
  workload/scaling.cpp
  workload/serving_step.cpp
  workload/work.cpp)
expose_folder(planner planner)
# The search's inner loops.
file(GLOB hot_sources model/*.cpp rules/*_rules.cpp search/search.cpp)
optimize_sources(${hot_sources})
target_link_libraries(planner PUBLIC reports)

add_library(work_flags STATIC cli/work_flags.cpp)
target_link_libraries(work_flags PUBLIC planner command_line)

add_executable(gpuplan
  cli/break_even_command.cpp
  cli/catalog_commands.cpp
  cli/estimate_command.cpp
  cli/main.cpp
  cli/money_flags.cpp
  cli/plan_commands.cpp
  cli/settings.cpp)
target_link_libraries(gpuplan PRIVATE work_flags)
use_precompiled_header(common_header planner work_flags gpuplan)

# For scripts/fit-model.
if(GPUBENCH_TESTS)
  add_executable(fit-driver fit/main.cpp)
  target_link_libraries(fit-driver PRIVATE work_flags)
  set_target_properties(fit-driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
