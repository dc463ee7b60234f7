#include "reports/support/scalar.h"

#include <fmt/core.h>

namespace reports {

std::string to_text(const Scalar& value) {
  return std::visit([](const auto& item) { return fmt::format("{}", item); }, value);
}

std::string text_of(const Params& params, const std::string& key) {
  const auto found = params.find(key);
  return found == params.end() ? "" : to_text(found->second);
}

std::optional<double> number_of(const Params& params, const std::string& key) {
  const auto found = params.find(key);
  if (found == params.end()) return std::nullopt;
  if (const auto* integer = std::get_if<int64_t>(&found->second)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&found->second)) return *real;
  return std::nullopt;
}

}  // namespace reports
