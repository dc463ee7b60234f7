// Every input that the fuzzer starts from, or once failed on.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.h"

namespace {

namespace fs = std::filesystem;

TEST(FuzzInputs, AreTakenOrRefusedAsTheirNamesSay) {
  int tried = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(INPUTS_DIR)) {
    if (entry.is_directory()) continue;
    const fs::path& path = entry.path();
    std::ostringstream bytes;
    bytes << std::ifstream(path).rdbuf();
    EXPECT_EQ(try_input(path.parent_path().filename(), bytes.str()), !path.filename().string().starts_with("refused-"))
        << path;
    ++tried;
  }
  EXPECT_GT(tried, 20);
}

}  // namespace
