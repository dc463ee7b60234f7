#pragma once

#include <functional>
#include <string>
#include <vector>

#include "planner/search/plan.h"
#include "reports/document/document.h"

// What the views that fit one screen share.
namespace planner {

/// How much a view leaves out. Each level leaves out what those before it do.
enum class Brevity { none, remarks, short_lists, warning_remedies, few_findings, one_finding, few_parts };

struct Room {
  Brevity brevity = Brevity::none;
  /// Most notes only fill the lines that are left over.
  size_t minor_notes = 0;
};

/// The view that leaves out least, and still fits 45 lines of 100 columns.
reports::Document fit_to_screen(const std::function<reports::Document(const Room&)>& view);

/// Notes that bear on the decision to buy count as much as warnings.
bool is_minor(const reports::Finding& finding);
/// Adds the findings that there is room for, and returns how many there was none for.
size_t add_findings(std::vector<reports::Finding> findings, const Room& room, reports::Document& document);
/// The line that starts the engine, broken so that it can be pasted into a shell.
void add_wrapped_command(const Workload& workload, const Estimate& estimate, Brevity brevity,
                         reports::Document& document);
/// The closing paragraph: what was assumed, and where to find the rest.
void add_footer(const Defaults& defaults, size_t hidden_findings, reports::Document& document);

/// Lines of a shell command, each but the last with a backslash.
std::vector<std::string> wrapped_command(const std::string& command);
/// The text, or its start and "..." if it takes more columns than this.
std::string shortened(const std::string& text, size_t width);

}  // namespace planner
