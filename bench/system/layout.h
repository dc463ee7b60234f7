#pragma once

#include <filesystem>
#include <optional>

// Workers are next to gpubench in a build folder, and in a private folder once installed. Either tree may be moved.
namespace bench {

std::filesystem::path this_program();

/// The worker program of that name, if it was built.
std::optional<std::filesystem::path> find_worker(const char* name);
inline std::optional<std::filesystem::path> cuda_worker() { return find_worker("gpubench-cuda"); }

/// gpubench itself, as seen from a worker.
std::filesystem::path main_program();

}  // namespace bench
