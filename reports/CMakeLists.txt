add_library(reports STATIC
  collectives.cpp
  comparison.cpp
  configuration.cpp
  data_files.cpp
  diagnosis.cpp
  finding.cpp
  gpu_specs.cpp
  names.cpp
  noise.cpp
  repeats.cpp
  report.cpp
  report_json.cpp
  soak.cpp
  statistics.cpp
  thresholds.cpp
  units.cpp
  import/bandwidth_test.cpp
  import/collector.cpp
  import/fio.cpp
  import/gdsio.cpp
  import/gpu_burn.cpp
  import/import.cpp
  import/nccl_tests.cpp
  import/nvbandwidth.cpp
  import/p2p_test.cpp
  import/scan.cpp
  io/files.cpp
  io/json.cpp
  io/text.cpp
  order/delivery.cpp
  order/read_order.cpp
  rules/card.cpp
  rules/clock_rules.cpp
  rules/cluster_rules.cpp
  rules/failure_rules.cpp
  rules/gauges.cpp
  rules/link_rules.cpp
  rules/machine_rules.cpp
  rules/rate_rules.cpp
  rules/sibling_rules.cpp
  rules/soak_rules.cpp
  view/chart.cpp
  view/chart_svg.cpp
  view/chart_text.cpp
  view/comparison_data.cpp
  view/comparison_view.cpp
  view/exchange_view.cpp
  view/google_benchmark.cpp
  view/output.cpp
  view/render_csv.cpp
  view/render_html.cpp
  view/render_markdown.cpp
  view/render_text.cpp
  view/report_charts.cpp
  view/report_view.cpp
  view/training_view.cpp)
expose_folder(reports reports)
optimize_sources(io/json.cpp io/text.cpp names.cpp)
file(GLOB data_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/data ${PROJECT_SOURCE_DIR}/data/*.json)
embed_data(reports ${data_files})
target_link_libraries(reports PUBLIC fmt::fmt nlohmann_json::nlohmann_json)

add_library(command_line STATIC command_line.cpp completions.cpp man_page.cpp)
set_source_files_properties(man_page.cpp PROPERTIES COMPILE_DEFINITIONS GPUBENCH_RELEASE_DATE="${GPUBENCH_RELEASE_DATE}")
target_link_libraries(command_line PUBLIC reports PRIVATE CLI11::CLI11)
use_precompiled_header(common_header reports command_line)
