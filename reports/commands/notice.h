#pragma once

#include <string>

namespace reports {

/// Writes one line from gpubench to stderr.
void print_notice(const std::string& text);

}  // namespace reports
