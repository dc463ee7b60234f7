#include "reports/document/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "reports/support/files.h"

namespace reports {

bool supports_ansi_codes(int fd) {
  const char* terminal = std::getenv("TERM");
  return isatty(fd) != 0 && (terminal == nullptr || terminal != std::string_view("dumb"));
}

TextStyle style_for(int fd) {
  TextStyle style;
  if (isatty(fd) == 0) return style;
  const char* no_colour = std::getenv("NO_COLOR");
  style.colour = (no_colour == nullptr || *no_colour == '\0') && supports_ansi_codes(fd);
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) style.width = std::clamp<size_t>(size.ws_col, 40, 120);
  return style;
}

std::string render(const Document& document, Format format, const TextStyle& style) {
  switch (format) {
    case Format::json:
      return document.json;
    case Format::markdown:
      return render_markdown(document);
    case Format::csv:
      return render_csv(document);
    case Format::html:
      return render_html(document);
    case Format::prometheus:
      return render_prometheus(document);
    case Format::page:
      return render_page(document);
    case Format::text:
      break;
  }
  return render_text(document, style);
}

void emit(const Document& document, const Output& output) {
  if (output.file) {
    write_atomically(*output.file, render(document, output.format));
    return;
  }
  const std::string text = render(document, output.format, style_for(STDOUT_FILENO));
  if (write_all(STDOUT_FILENO, text)) return;
  // It is not an error if the reader closes the pipe early, as `head` does.
  if (errno == EPIPE) return;
  if (errno == EBADF) throw InputError("cannot write to stdout, which is closed. Use --output FILE.");
  throw InputError("cannot write to stdout: " + error_text(errno) + ". Free some space, or use --output FILE.");
}

}  // namespace reports
