#include "reports/support/text.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>

namespace reports {
namespace {

struct Character {
  char32_t code;
  size_t bytes;
};

/// The first character of the text, or nothing if it is not valid UTF-8.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return Character{lead, 1};
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return std::nullopt;
  char32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return std::nullopt;
    code = code << 6U | (next & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  if (overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return std::nullopt;
  return Character{code, length};
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const auto character = first_character(text);
    if (!character) return false;
    text.remove_prefix(character->bytes);
  }
  return true;
}

bool steers_display(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

size_t columns_of(char32_t code) {
  if ((code >= 0x300 && code < 0x370) || (code >= 0x200B && code <= 0x200F) || code == 0xFE0F) return 0;
  const bool wide = (code >= 0x2E80 && code <= 0xD7A3) || (code >= 0xFF01 && code <= 0xFF60) || code >= 0x1F300;
  return wide ? 2 : 1;
}

/// Appends as much as is valid in that encoding, and returns the rest.
std::string_view convert(std::string_view bytes, iconv_t converter, std::string& text) {
  // iconv does not write to its input.
  char* from = const_cast<char*>(bytes.data());
  size_t unread = bytes.size();
  std::array<char, 4096> buffer;
  for (bool full = unread > 0; full;) {
    char* to = buffer.data();
    size_t room = buffer.size();
    full = iconv(converter, &from, &unread, &to, &room) == static_cast<size_t>(-1) && errno == E2BIG;
    text.append(buffer.data(), to);
  }
  return bytes.substr(bytes.size() - unread);
}

/// Null if the system lacks that encoding.
std::unique_ptr<void, int (*)(iconv_t)> converter_from(const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  return {reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter, iconv_close};
}

std::string from_windows_1252(std::string_view bytes) {
  const auto converter = converter_from("WINDOWS-1252");
  std::string text;
  for (;; bytes.remove_prefix(1)) {
    if (converter) bytes = convert(bytes, converter.get(), text);
    if (bytes.empty()) return text;
    // Five bytes have no meaning there. Each becomes the character of its number, as in Windows, so none is lost.
    const auto code = static_cast<unsigned char>(bytes.front());
    if (code >= 0x80) text += static_cast<char>(0xC0U | code >> 6U);
    text += static_cast<char>(code >= 0x80 ? 0x80U | (code & 0x3FU) : code);
  }
}

/// What is not UTF-16 after all keeps its zero bytes, for the parser to refuse.
std::string from_utf16(std::string_view bytes, const char* encoding) {
  const auto converter = converter_from(encoding);
  std::string text;
  return converter && convert(bytes, converter.get(), text).size() <= 1 ? text : from_windows_1252(bytes);
}

}  // namespace

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return result;
}

std::string trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kBlank) - first + 1));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), "UTF-16LE");
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), "UTF-16BE");
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return from_utf16(bytes, bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE");
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return is_utf8(bytes) ? std::string(bytes) : from_windows_1252(bytes);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto character = first_character(text);
    const size_t length = character ? character->bytes : 1;
    if (!character) {
      result += '?';
    } else if (steers_display(character->code)) {
      result += ' ';
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kMaxLength = 80;
  return fmt::format("'{}{}'", printable(text.substr(0, kMaxLength)), text.size() > kMaxLength ? "..." : "");
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text).value_or(Character{U'?', 1});
    width += columns_of(character.code);
    text.remove_prefix(character.bytes);
  }
  return width;
}

}  // namespace reports
