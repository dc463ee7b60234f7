#include "bench/system/sysfs.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "reports/support/text.h"

namespace bench {

std::optional<std::string> read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) return std::nullopt;
  return reports::trim(text.str());
}

std::optional<double> read_leading_number(const std::filesystem::path& path) {
  double number = 0;
  if (std::istringstream(read_text(path).value_or("")) >> number) return number;
  return std::nullopt;
}

std::optional<int64_t> read_keyed_number(const std::filesystem::path& path, const std::string& key) {
  for (const std::string& line : reports::split(read_text(path).value_or(""), '\n')) {
    std::string name;
    int64_t number = 0;
    if (std::istringstream(line) >> name >> number && name == key) return number;
  }
  return std::nullopt;
}

std::filesystem::path sysfs_root() {
  if (const char* root = std::getenv("GPUBENCH_SYSFS")) return root;
  return "/sys";
}

bool is_wsl() {
  std::error_code ignored;
  return std::filesystem::exists(sysfs_root().parent_path() / "dev/dxg", ignored);
}

}  // namespace bench
