#include "reports/commands/notice.h"

#include <unistd.h>

#include "reports/support/files.h"
#include "reports/support/text.h"

namespace reports {

void print_notice(const std::string& text) { write_all(STDERR_FILENO, "gpubench: " + printable(text) + '\n'); }

}  // namespace reports
