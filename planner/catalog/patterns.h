#pragma once

#include <regex>
#include <string>

namespace planner {

/// For each `\d` or `[a-z]`, libstdc++ asks the locale for the sort key of all 256 characters, which only `[[=a=]]`
/// needs. That would take a third of the time of reading a list.
struct PatternTraits : std::regex_traits<char> {
  template <class Iterator>
  std::string transform_primary(Iterator /*first*/, Iterator /*last*/) const {
    return {};
  }
};
using Pattern = std::basic_regex<char, PatternTraits>;

/// The regular expression, compiled at its first use. Compiling one takes far longer than a search of a name.
const Pattern& compiled(const std::string& pattern);

/// Searches a name or a line for patterns that are written in lower case, and keeps the last match.
class TextMatcher {
 public:
  explicit TextMatcher(const std::string& text);
  TextMatcher(const TextMatcher&) = delete;
  TextMatcher& operator=(const TextMatcher&) = delete;

  bool has(const std::string& pattern) { return std::regex_search(lower_, match_, compiled(pattern)); }

  // Each of these is about the last match.

  /// A group, in lower case. Empty if it took no part in the match.
  std::string text(size_t group = 0) const { return match_.str(group); }
  /// A group that holds a number, with any decimal or thousands marks.
  double number(size_t group = 1) const;
  /// The text on either side, in its own letter case.
  std::string before(size_t group = 0) const;
  std::string after(size_t group = 0) const;

 private:
  std::string original_;
  std::string lower_;
  std::smatch match_;
};

/// Removes the first match from the text, and returns whether there was one.
bool take(std::string& text, const std::string& pattern);

inline bool matches(const std::string& text, const std::string& pattern) { return TextMatcher(text).has(pattern); }

}  // namespace planner
