#pragma once

#include <string>
#include <string_view>

// UTF-8 text, character by character. utf8proc knows the encoding and the characters.
namespace reports {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

void append_utf8(char32_t character, std::string& text);

bool is_utf8(std::string_view text);

/// One line of valid UTF-8 in which nothing can steer a terminal or reorder the text around it.
std::string printable(std::string_view text);

/// No-break, thin and zero-width spaces become ordinary ones. Text that was copied from a web page has them.
std::string with_plain_spaces(std::string_view text);

/// In lower case and without accents, for comparing words. Empty if the text is not valid UTF-8.
std::string folded(std::string_view text);

/// Terminal columns that the text takes.
size_t display_width(std::string_view text);

}  // namespace reports
