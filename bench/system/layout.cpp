#include "bench/system/layout.h"

namespace bench {
namespace fs = std::filesystem;

fs::path this_program() { return fs::read_symlink("/proc/self/exe"); }

std::optional<fs::path> find_worker(const char* name) {
  for (const char* folder : {".", GPUBENCH_BIN_TO_WORKERS}) {
    fs::path path = (this_program().parent_path() / folder / name).lexically_normal();
    if (std::error_code ignored; fs::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

fs::path main_program() {
  const fs::path folder = this_program().parent_path();
  if (fs::exists(folder / "gpubench")) return folder / "gpubench";
  return folder / GPUBENCH_WORKERS_TO_BIN / "gpubench";
}

}  // namespace bench
