#pragma once

#include <string>
#include <vector>

#include "planner/input/build_file.h"
#include "planner/input/models.h"
#include "planner/search/evaluate.h"

inline const planner::Catalog& catalog() {
  static const planner::Catalog built_in = planner::built_in_catalog(planner::us_dollar());
  return built_in;
}

inline planner::OperatingConditions typical_conditions(const char* circuit = "120v15a") {
  return {.circuit = planner::parse_circuit(circuit, "test"),
          .room_c = 22,
          .utilization = 0.5,
          .per_kwh = 0.18,
          .years = 3};
}

inline planner::Workload workload_of(const std::string& model, planner::Task task, int users = 1) {
  return planner::typical_workload(planner::require_model(model), task, users);
}

inline planner::Part card_named(const char* name) {
  return planner::reference_card(reports::require_gpu(name, "test"));
}

/// Judges parts written as the inside of a build file's list.
inline planner::Plan check(const std::string& parts,
                           const planner::OperatingConditions& conditions = typical_conditions(), int gap = 0) {
  planner::BuildFile file{.free_slots_between = gap};
  for (const reports::Json& part : reports::parse_json("[" + parts + "]", "test")) file.lines.push_back({"test", part});
  return planner::evaluate(planner::resolve(file, catalog()), conditions, catalog());
}

/// Errors and warnings, as "error socket_mismatch".
inline std::vector<std::string> problems_of(const planner::Plan& plan) {
  std::vector<std::string> problems;
  for (const reports::Finding& finding : plan.findings) {
    if (finding.severity != reports::Severity::note)
      problems.push_back(reports::name_of(finding.severity) + " " + finding.code);
  }
  return problems;
}
