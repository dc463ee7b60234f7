#include "planner/catalog/patterns.h"

#include <map>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {

const Pattern& compiled(const std::string& pattern) {
  static std::map<std::string, Pattern> kept;
  return kept.try_emplace(pattern, pattern).first->second;
}

TextMatcher::TextMatcher(const std::string& text) : original_(text), lower_(reports::lower(text)) {}

double TextMatcher::number(size_t group) const { return reports::read_number(text(group)).value_or(0); }

std::string TextMatcher::before(size_t group) const {
  return original_.substr(0, static_cast<size_t>(match_.position(group)));
}

std::string TextMatcher::after(size_t group) const {
  return original_.substr(static_cast<size_t>(match_.position(group) + match_.length(group)));
}

bool take(std::string& text, const std::string& pattern) {
  TextMatcher matcher(text);
  if (!matcher.has(pattern)) return false;
  text = matcher.before() + matcher.after();
  return true;
}

}  // namespace planner
