#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace reports {

std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");

/// "1 card", "2 cards".
std::string counted(long long count, std::string_view noun);

/// Turns any bytes into valid UTF-8. They are read as UTF-8 or UTF-16 with or without a BOM, else Windows-1252.
std::string decode_text(std::string_view bytes);

/// One line of valid UTF-8 in which nothing can steer a terminal or reorder the text around it.
std::string printable(std::string_view text);

/// Printable, in single quotes, and cut short enough for an error message.
std::string in_quotes(std::string_view text);

/// Terminal columns that the text takes.
size_t display_width(std::string_view text);

}  // namespace reports
