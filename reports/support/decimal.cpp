#include "reports/support/decimal.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <string>

namespace reports {

std::optional<DecimalPrefix> read_decimal_prefix(std::string_view text) {
  if (text.starts_with('+')) return std::nullopt;
  // Given only these characters, strtod cannot see spaces, hexadecimal numbers, "inf" or "nan".
  const std::string digits(text.substr(0, text.find_first_not_of("0123456789.eE+-")));
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(digits.c_str(), &end);
  const auto length = static_cast<size_t>(end - digits.c_str());
  // ERANGE is also set for a subnormal value, which does fit.
  const bool underflowed = errno == ERANGE && value == 0;
  if (length == 0 || underflowed || std::isinf(value)) return std::nullopt;
  return DecimalPrefix{value, length};
}

std::optional<double> read_decimal(std::string_view text) {
  const auto prefix = read_decimal_prefix(text);
  if (!prefix || prefix->length != text.size()) return std::nullopt;
  return prefix->value;
}

}  // namespace reports
