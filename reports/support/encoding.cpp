#include "reports/support/encoding.h"

#include <iconv.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "reports/support/errors.h"
#include "reports/support/unicode.h"

namespace reports {
namespace {

/// Of the encodings that the programs read, by iconv's name. Null for valid UTF-8, which needs no conversion.
const char* detect_encoding(std::string_view bytes) {
  // RapidJSON's detector knows UTF-16 without a byte order mark, which uchardet does not.
  constexpr std::array kWideEncodings{"", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
  rapidjson::MemoryStream stream(bytes.data(), bytes.size());
  const rapidjson::UTFType type = rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream>(stream).GetType();
  if (type != rapidjson::kUTF8) return kWideEncodings.at(type);

  // uchardet takes valid UTF-8 with an emoji, or with a single accent, for something else.
  if (is_utf8(bytes)) return nullptr;

  // It is slow, so it gets a sample.
  constexpr size_t kSampleBytes = 65536;
  const auto first_non_ascii = std::ranges::find_if(bytes, [](unsigned char byte) { return byte > 0x7F; });
  const std::string_view sample = std::string_view(first_non_ascii, bytes.end()).substr(0, kSampleBytes);
  const std::unique_ptr<uchardet, void (*)(uchardet_t)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get()) == std::string_view("UTF-8") ? "UTF-8" : "WINDOWS-1252";
}

std::string convert_to_utf8(std::string_view bytes, const char* encoding) {
  // By way of code points, because iconv would pass some invalid UTF-8 through to UTF-8.
  iconv_t opened = iconv_open("UTF-32LE", encoding);
  if (reinterpret_cast<intptr_t>(opened) == -1)
    throw InputError(std::string("this system's iconv cannot read ") + encoding + ". Install its gconv modules.");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);

  std::string text;
  text.reserve(bytes.size());
  std::array<char32_t, 4096> block{};
  // iconv does not write to its input.
  char* from = const_cast<char*>(bytes.data());
  size_t unread = bytes.size();
  while (unread > 0) {
    char* to = reinterpret_cast<char*>(block.data());
    size_t room = sizeof block;
    const size_t status = iconv(opened, &from, &unread, &to, &room);
    const bool invalid = status == static_cast<size_t>(-1) && errno != E2BIG;
    for (size_t i = 0; i < block.size() - room / sizeof(char32_t); ++i) append_utf8(block[i], text);
    if (!invalid) continue;
    append_utf8(kReplacementCharacter, text);
    ++from;
    --unread;
  }
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const char* encoding = detect_encoding(bytes);
  const std::string converted = encoding != nullptr ? convert_to_utf8(bytes, encoding) : "";
  std::string_view text = encoding != nullptr ? converted : bytes;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return std::string(text);
}

}  // namespace reports
