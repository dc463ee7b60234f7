#pragma once

#include <string>
#include <vector>

#include "reports/model/report.h"

// Everything here reads the report, and never the hardware.
namespace reports {

/// The findings that the report holds, plus those that follow from its results.
std::vector<Finding> diagnose(const Report& report);

enum class Verdict { pass, warn, fail, incomplete };
inline std::vector<std::string> names_of(Verdict /*tag*/) { return {"pass", "warn", "fail", "incomplete"}; }

struct Judgement {
  Verdict verdict = Verdict::pass;
  /// Why, in a sentence or two.
  std::string reason;
  std::vector<Finding> findings;
};

/// `more` are findings from outside the report, such as those against a plan.
Judgement judge(const Report& report, const std::vector<Finding>& more = {});

/// Writes the findings and the verdict into the report.
void embed_judgement(Report& report);

/// An error of the machine's. A driver that does not work is none: the cards could not be tested.
bool is_fault(const Finding& finding);

Exit exit_status(Verdict verdict, bool strict);

}  // namespace reports
