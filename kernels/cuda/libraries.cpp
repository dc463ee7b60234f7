#include "kernels/cuda/libraries.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "kernels/common/errors.h"

namespace kernels::cuda {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// Relative paths are left out, so that no library is loaded from the working directory.
Paths paths_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return {};
  std::istringstream list(value);
  Paths paths;
  for (std::string path; std::getline(list, path, ':');) {
    if (path.starts_with('/')) paths.push_back((fs::path(path) / "").parent_path());
  }
  return paths;
}

/// In reverse alphabetical order, which usually puts later versions first.
Paths entries_of(const fs::path& folder, std::string_view start = "") {
  Paths found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with(start)) found.push_back(entry->path());
  }
  std::ranges::sort(found, std::greater());
  return found;
}

void append(Paths& paths, const Paths& more) { paths.insert(paths.end(), more.begin(), more.end()); }

/// Installation prefixes. Those named in the user's environment come before the default ones.
Paths prefixes() {
  Paths all;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"})
    append(all, paths_in(variable));
  for (const fs::path& folder : paths_in("PATH")) all.push_back(folder.parent_path());
  append(all, entries_of("/usr/local", "cuda"));
  all.insert(all.end(), {"/opt/cuda", "/usr/local", "/usr"});
  for (const fs::path& home : paths_in("HOME")) {
    all.push_back(home / ".local");
    append(all, entries_of(home / ".pyenv/versions"));
  }
  return all;
}

/// The arguments for `pip install`.
std::string cublas_wheel(size_t cuda_major) {
  const std::string number = std::to_string(cuda_major);
  if (cuda_major < 13) return "-U nvidia-cublas-cu" + number;
  return "'nvidia-cublas==" + number + ".*'";
}

}  // namespace

Paths library_folders() {
  std::error_code ignored;
  const fs::path own_folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  // Installing creates this link if the toolkit is in a place that no other rule covers.
  Paths folders{own_folder / "toolkit"};
  const auto add_wheels = [&folders](const fs::path& packages) {
    for (const fs::path& wheel : entries_of(packages / "nvidia")) folders.push_back(wheel / "lib");
  };
  // In the wheel, the workers are in gpubench/native/lib/gpubench, and its extras are beside that package.
  const fs::path package = own_folder.parent_path().parent_path().parent_path();
  if (fs::exists(package / "__init__.py", ignored)) add_wheels(package.parent_path());
  std::ranges::for_each(paths_in("PYTHONPATH"), add_wheels);
  for (const fs::path& prefix : prefixes()) {
    folders.insert(folders.end(), {prefix / "lib64", prefix / "lib"});
    for (const fs::path& python : entries_of(prefix / "lib", "python3")) {
      add_wheels(python / "site-packages");
      add_wheels(python / "dist-packages");
    }
  }
  std::erase_if(folders, [&ignored](const fs::path& folder) {
    return folder.is_relative() || !fs::is_directory(folder, ignored);
  });
  return folders;
}

DynamicLibrary load_nvidia_library(const std::vector<std::string>& names, const std::string& wheel,
                                   const DynamicLibrary::VersionCheck& check_version) {
  try {
    return DynamicLibrary(names, library_folders(), check_version);
  } catch (const Unavailable& error) {
    throw Unavailable(std::string(error.what()) + "; `pip install " + wheel +
                      "` in an active Python environment gets it");
  }
}

DynamicLibrary load_cublaslt(const std::vector<size_t>& majors, size_t min_version) {
  std::vector<std::string> names;
  names.reserve(majors.size());
  for (const size_t major : majors) names.push_back("libcublasLt.so." + std::to_string(major));
  return load_nvidia_library(names, cublas_wheel(majors.front()), [min_version](const DynamicLibrary& library) {
    const size_t version = library.get<size_t()>("cublasLtGetVersion")();
    if (version >= min_version) return std::string();
    return "is " + cublas_version_text(version) + ", and this card needs " + cublas_version_text(min_version) +
           " or later";
  });
}

std::string cublas_version_text(size_t version) {
  return std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

}  // namespace kernels::cuda
