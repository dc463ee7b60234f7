#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "planner/hardware/build.h"

// A rule checks one thing about a build, such as whether the PSU has enough plugs. `gpuplan check` reports the result
// of every rule, and the search uses the same rules to reject builds.
//
// docs/extending.md shows how to add one.
namespace planner {

/// From best to worst. `warn` is a problem that leaves the build usable.
enum class RuleStatus { pass, unknown, warn, fail };
inline std::vector<std::string> names_of(RuleStatus /*tag*/) { return {"pass", "unknown", "warn", "fail"}; }

/// Collects what a rule finds. The status is the worst one reported, and `pass` if the rule reports nothing.
class RuleResult {
 public:
  /// The search runs the rules very often and needs only their status, so it turns the messages off.
  explicit RuleResult(bool with_messages) : with_messages_(with_messages) {}

  bool wants_messages() const { return with_messages_; }

  /// Use this in place of `fmt::format` for every message, even a constant one. It does no work if messages are off.
  template <class... Values>
  std::string format(fmt::format_string<const Values&...> pattern, const Values&... values) const {
    if (!with_messages_) return {};
    return fmt::format(pattern, values...);
  }

  /// The build will not work. `code` identifies the finding in JSON, `message` says what is wrong, and `remedy` says
  /// what to do about it.
  void fail(const char* code, std::string message, std::string_view remedy) {
    add(RuleStatus::fail, code, std::move(message), remedy);
  }

  /// The build works, but badly or at some risk.
  void warn(const char* code, std::string message, std::string_view remedy) {
    add(RuleStatus::warn, code, std::move(message), remedy);
  }

  /// The rule passes, with something that the user should know.
  void note(const char* code, std::string message, std::string_view remedy) {
    add(RuleStatus::pass, code, std::move(message), remedy);
  }

  /// The rule cannot decide. `fact` is what would settle it, in a few words. `reason` continues "Unknown, because", so
  /// it has no capital letter and no full stop.
  void unknown(std::string_view fact, std::string reason, std::string_view remedy);

  /// The rule cannot decide, because the build has no part of this kind, or the part does not give the spec `key`.
  void missing(const Hardware& hardware, Kind kind, const char* key);

  /// Returns a spec of the first part of the kind. If there is none, reports it as `missing` and returns it empty.
  template <class T>
  const std::optional<T>& require(const Hardware& hardware, Kind kind, std::optional<T> Part::* spec, const char* key) {
    static const std::optional<T> nothing;
    const Part* part = hardware.one(kind);
    if (part != nullptr && part->*spec) return part->*spec;
    missing(hardware, kind, key);
    return nothing;
  }

  RuleStatus status = RuleStatus::pass;
  std::vector<reports::Finding> findings;
  /// The kinds of part that the rule needed and the build does not have.
  std::vector<Kind> missing_kinds;
  /// What would let the rule decide, such as "the case's room for a card".
  std::vector<std::string> needed_facts;

 private:
  void add(RuleStatus outcome, const char* code, std::string message, std::string_view remedy);

  void need(std::string_view fact);

  bool with_messages_;
};

struct Rule {
  /// Shown to the user.
  const char* name;
  /// Every kind of part that the rule looks at. The search runs it as soon as it has picked these.
  std::vector<Kind> depends_on;
  void (*check)(const Hardware&, const OperatingConditions&, RuleResult&);
};

inline constexpr const char* kVramRule = "GPU memory";

/// PSU size, power plugs and the wall circuit.
std::vector<Rule> power_rules();
/// Whether the CPU, motherboard and RAM are compatible.
std::vector<Rule> platform_rules();
/// Whether the cards fit in the motherboard's slots.
std::vector<Rule> slot_rules();
/// Whether the parts fit in the case.
std::vector<Rule> case_rules();
/// Whether there is enough VRAM, RAM, CPU, PCIe bandwidth and cooling.
std::vector<Rule> sizing_rules();

/// All of the above, in the order in which they are reported.
const std::vector<Rule>& all_rules();

// The sizes that the sizing rules ask for, which a plan also shows.

struct RamAdvice {
  double minimum_gb = 0;
  double recommended_gb = 0;
  /// The reason for each size, worded to follow "64 GB".
  const char* why = "";
  const char* why_minimum = "that it takes to load a model that fills one card";
};
RamAdvice ram_advice(const Hardware& hardware, const OperatingConditions& conditions);

/// To a size that is sold: 32, 48, 64, 96, 128, 192 GB and so on. `least_gb` is a power of two.
double round_up_to_ram_size(double gb, double least_gb);
int cores_needed(const Hardware& hardware, const OperatingConditions& conditions);

}  // namespace planner
