#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace reports {

struct DecimalPrefix {
  double value = 0;
  /// The number of characters that it takes up.
  size_t length = 0;
};

/// Reads the number at the start of the text, such as "-1.5e3". It must fit in a double. A leading space or plus sign,
/// "inf" and "nan" are rejected, and there is no hexadecimal form.
/// This stands in for std::from_chars, which lacks floating point in the libc++ for WebAssembly.
std::optional<DecimalPrefix> read_decimal_prefix(std::string_view text);

/// The same, where the number must be all of the text.
std::optional<double> read_decimal(std::string_view text);

}  // namespace reports
