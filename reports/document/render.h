#pragma once

#include <algorithm>
#include <string>

#include "reports/document/document.h"

namespace reports {

struct TextStyle {
  bool colour = false;
  size_t width = 100;
};

std::string render_text(const Document& document, const TextStyle& style);
std::string render_markdown(const Document& document);
std::string render_html(const Document& document);
/// The blocks as JSON, which the web page lays out. It is no file format, and may change in any release.
std::string render_page(const Document& document);
std::string render_csv(const Document& document);
std::string render_prometheus(const Document& document);

/// How much of the bar the value fills, from 0 to 1.
inline double filled_fraction(const Bar& bar, double value) {
  return value > 0 && bar.full > 0 ? std::min(value / bar.full, 1.0) : 0;
}

/// Safe as the text of an element and as the value of a quoted attribute.
std::string escape_html(std::string_view text);

}  // namespace reports
