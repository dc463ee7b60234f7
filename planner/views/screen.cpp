#include "planner/views/screen.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "planner/views/sections.h"
#include "planner/workload/engine.h"
#include "reports/document/render.h"
#include "reports/support/text.h"
#include "reports/support/unicode.h"

namespace planner {
namespace {

using namespace reports;

constexpr size_t kScreenLines = 45;
/// 100 columns, less the indents and a backslash.
constexpr size_t kCommandWidth = 94;
constexpr size_t kLongestMessage = 600;

size_t most_findings(Brevity brevity) {
  if (brevity >= Brevity::one_finding) return 1;
  return brevity == Brevity::few_findings ? 4 : 12;
}

/// The unchecked rules are listed elsewhere on the screen, so their notes come last.
std::vector<Finding> findings_to_show(std::vector<Finding> findings, const Room& room) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(is_minor(finding), is_minor(finding) && finding.code == "unknown");
  });
  const auto major = static_cast<size_t>(std::ranges::count_if(findings, std::not_fn(is_minor)));
  const size_t most = most_findings(room.brevity);
  findings.resize(major > most ? most : std::min(findings.size(), major + room.minor_notes));
  return findings;
}

size_t count_lines(const Document& document) {
  return static_cast<size_t>(std::ranges::count(render_text(document, {}), '\n'));
}

/// Splits before each option, but not within quotes.
std::vector<std::string> options_of(const std::string& command) {
  std::vector<std::string> pieces(1);
  bool is_quoted = false;
  for (size_t i = 0; i < command.size(); ++i) {
    const bool is_escaped = !is_quoted && i > 0 && command[i - 1] == '\\';
    if (command[i] == '\'' && !is_escaped) is_quoted = !is_quoted;
    if (!is_quoted && command.compare(i, 2, " -") == 0) {
      pieces.emplace_back();
    } else {
      pieces.back() += command[i];
    }
  }
  return pieces;
}

}  // namespace

bool is_minor(const Finding& finding) {
  constexpr std::array kDecisive{"target_close", "vram_tight", "users_queue", "faster_over_budget"};
  return finding.severity == Severity::note && std::ranges::count(kDecisive, finding.code) == 0;
}

Document fit_to_screen(const std::function<Document(const Room&)>& view) {
  Room room;
  Document document = view(room);
  size_t lines = count_lines(document);
  while (lines > kScreenLines && room.brevity != Brevity::few_parts) {
    room.brevity = static_cast<Brevity>(static_cast<int>(room.brevity) + 1);
    document = view(room);
    lines = count_lines(document);
  }
  // A note with its remedy takes two lines or more.
  while (lines + 1 < kScreenLines) {
    ++room.minor_notes;
    Document longer = view(room);
    const size_t longer_lines = count_lines(longer);
    if (longer_lines <= lines || longer_lines > kScreenLines) break;
    document = std::move(longer);
    lines = longer_lines;
  }
  return document;
}

size_t add_findings(std::vector<Finding> findings, const Room& room, Document& document) {
  const size_t all = findings.size();
  findings = findings_to_show(std::move(findings), room);
  for (Finding& finding : findings) {
    const bool shows_remedy = finding.severity == Severity::error || room.brevity < Brevity::warning_remedies;
    finding.message = shortened(finding.message, kLongestMessage);
    finding.remedy = shows_remedy ? shortened(finding.remedy, kLongestMessage) : "";
  }
  if (!findings.empty()) document.add(FindingList{findings});
  return all - findings.size();
}

void add_wrapped_command(const Workload& workload, const Estimate& estimate, Brevity brevity, Document& document) {
  const auto command = engine_command(workload, estimate.machine_model, estimate.fit);
  if (!command || brevity >= Brevity::few_findings) return;
  document.add(Diagram{wrapped_command(*command)});
  const std::string remarks = engine_remarks(workload, estimate);
  if (!remarks.empty() && brevity < Brevity::remarks) document.add(Paragraph{remarks});
}

void add_footer(const Defaults& defaults, size_t hidden_findings, Document& document) {
  std::vector<std::string> settings;
  settings.reserve(defaults.size());
  for (const auto& [flag, value] : defaults) settings.push_back(fmt::format("{} {}", flag, value));
  std::string text;
  if (!settings.empty()) text = fmt::format("Defaults taken: {}. ", join(settings));
  text += "--details has the arithmetic";
  if (hidden_findings > 0) text += " and " + counted(static_cast<long long>(hidden_findings), "more finding");
  document.add(Paragraph{text + "."});
}

std::vector<std::string> wrapped_command(const std::string& command) {
  std::vector<std::string> lines;
  for (const std::string& option : options_of(command)) {
    if (lines.empty()) {
      lines.push_back(option);
    } else if (display_width(lines.back()) + 1 + display_width(option) <= kCommandWidth) {
      lines.back() += " " + option;
    } else {
      lines.back() += " \\";
      lines.push_back("  " + option);
    }
  }
  return lines;
}

std::string shortened(const std::string& text, size_t width) {
  if (display_width(text) <= width) return text;
  constexpr size_t kMostBytesPerCharacter = 4;
  std::string start = text.substr(0, width * kMostBytesPerCharacter);
  while (!start.empty() && (!is_utf8(start) || display_width(start) + 3 > width)) start.pop_back();
  return start + "...";
}

}  // namespace planner
