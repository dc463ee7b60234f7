#pragma once

#include <string>
#include <string_view>

namespace reports {

/// Turns a file or an argument in UTF-8, UTF-16 or Windows-1252 into valid UTF-8, without a byte order mark. A byte
/// that has no meaning in the detected encoding becomes U+FFFD.
std::string decode_text(std::string_view bytes);

}  // namespace reports
