#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/document/render.h"

namespace reports {

/// `page` has no name, because no user asks for it: the web page does.
enum class Format { text, json, markdown, csv, html, prometheus, page };
inline std::vector<std::string> names_of(Format /*tag*/) {
  return {"text", "json", "markdown", "csv", "html", "prometheus"};
}

/// Where and how a result is written.
struct Output {
  Format format = Format::text;
  std::optional<std::string> file;
};

/// Whether `fd` is a terminal that can show colour and redraw a line.
bool supports_ansi_codes(int fd);

/// If `fd` is a terminal, uses its width, and colour unless NO_COLOR is set.
TextStyle style_for(int fd);

std::string render(const Document& document, Format format, const TextStyle& style = {});

/// Writes to the file, or else to stdout. Throws InputError.
void emit(const Document& document, const Output& output);

}  // namespace reports
