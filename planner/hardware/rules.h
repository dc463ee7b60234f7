#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "planner/hardware/build.h"

namespace planner {

/// From best to worst. `warn` is a failure that leaves the build usable.
enum class Answer { pass, unknown, warn, fail };
inline std::vector<std::string> names_of(Answer /*tag*/) { return {"pass", "unknown", "warn", "fail"}; }

/// Collects a rule's answer. The search asks for no words, which keeps it fast.
class Verdict {
 public:
  explicit Verdict(bool with_words) : with_words_(with_words) {}

  bool has_words() const { return with_words_; }

  template <class... Values>
  std::string text(fmt::format_string<const Values&...> format, const Values&... values) const {
    return with_words_ ? fmt::format(format, values...) : std::string();
  }

  void fail(const char* code, std::string message, std::string_view remedy) {
    add(Answer::fail, code, std::move(message), remedy);
  }
  void warn(const char* code, std::string message, std::string_view remedy) {
    add(Answer::warn, code, std::move(message), remedy);
  }
  void note(const char* code, std::string message, std::string_view remedy) {
    add(Answer::pass, code, std::move(message), remedy);
  }

  /// The rule lacks the part, or this key of it.
  void lacks(const Rig& rig, Kind kind, const char* key);
  void unknown(std::string message, std::string_view remedy) {
    add(Answer::unknown, "unknown", std::move(message), remedy);
  }

  /// A fact of the first part of the kind. If it is missing, the answer is at best unknown.
  template <class T>
  const std::optional<T>& need(const Rig& rig, Kind kind, std::optional<T> Part::* fact, const char* key) {
    static const std::optional<T> nothing;
    const Part* part = rig.one(kind);
    if (part == nullptr || !(part->*fact)) lacks(rig, kind, key);
    return part == nullptr ? nothing : part->*fact;
  }

  Answer answer = Answer::pass;
  std::vector<reports::Finding> findings;
  /// The kinds of part that the build lacks altogether.
  std::vector<Kind> absent;

 private:
  void add(Answer given, const char* code, std::string message, std::string_view remedy);

  bool with_words_;
};

struct Rule {
  const char* name;
  /// Every kind of part that it looks at. The search applies a rule as soon as these are chosen.
  std::vector<Kind> reads;
  void (*judge)(const Rig&, const Conditions&, Verdict&);
};

std::vector<Rule> power_rules();
std::vector<Rule> fit_rules();
std::vector<Rule> sizing_rules();

/// `check` and the search share these.
const std::vector<Rule>& all_rules();

struct RamAdvice {
  double minimum_gb = 0;
  double recommended_gb = 0;
  const char* why = "";
  const char* why_minimum = "that it takes to load a model that fills one card";
};
RamAdvice ram_advice(const Rig& rig, const Conditions& conditions);
int cores_needed(const Rig& rig, const Conditions& conditions);

}  // namespace planner
