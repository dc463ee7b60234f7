#include "reports/support/finding.h"

#include <algorithm>
#include <functional>

namespace reports {

std::vector<std::string> explanation_of(const Finding& finding) {
  std::vector<std::string> lines;
  if (!finding.cause.empty()) lines.push_back("Likely cause: " + finding.cause);
  if (!finding.cost.empty()) lines.push_back("Cost: " + finding.cost);
  if (!finding.remedy.empty()) lines.push_back(finding.remedy);
  return lines;
}

bool makes_card_unusable(const Finding& finding) {
  return finding.code == "gpu_lost" || finding.code == "reset_required" || finding.code == "power_cables";
}

bool has_severity(const std::vector<Finding>& findings, Severity severity) {
  return std::ranges::find(findings, severity, &Finding::severity) != findings.end();
}

void sort_by_severity(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), &Finding::severity);
}

Exit exit_status(const std::vector<Finding>& findings, bool strict) {
  const bool fault = has_severity(findings, Severity::error) || (strict && has_severity(findings, Severity::warning));
  return fault ? Exit::fault : Exit::done;
}

}  // namespace reports
