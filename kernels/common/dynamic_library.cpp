#include "kernels/common/dynamic_library.h"

#include <dlfcn.h>

#include "kernels/common/errors.h"

namespace kernels {
namespace {

/// The bare name comes first, which leaves the search to the loader.
std::vector<std::string> candidate_paths(const std::string& name, const std::vector<std::filesystem::path>& folders) {
  std::vector<std::string> paths{name};
  std::error_code ignored;
  for (const std::filesystem::path& folder : folders) {
    if (std::filesystem::exists(folder / name, ignored)) paths.push_back(folder / name);
  }
  return paths;
}

}  // namespace

DynamicLibrary::DynamicLibrary(const std::vector<std::string>& names, const std::vector<std::filesystem::path>& folders,
                               const VersionCheck& check_version) {
  std::string problem;
  for (const std::string& name : names) {
    if (try_load(name, folders, check_version, problem)) return;
  }
  if (problem.empty()) problem = names.front() + " is not installed";
  throw Unavailable(problem);
}

bool DynamicLibrary::try_load(const std::string& name, const std::vector<std::filesystem::path>& folders,
                              const VersionCheck& check_version, std::string& problem) {
  name_ = name;
  for (const std::string& path : candidate_paths(name, folders)) {
    handle_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      const std::string rejection = check_version ? check_version(*this) : "";
      if (rejection.empty()) return true;
      problem = (name + " ").append(rejection);
      unload();
      continue;
    }
    const std::string error = dlerror();
    if (error.starts_with(name + ": cannot open")) continue;
    // The path is cut off, to keep it out of reports.
    if (problem.empty()) problem = name + " does not load (" + error.substr(error.rfind('/') + 1) + ")";
    // The copy on the loader's path is the one that the user chose. Another copy must not hide that it is broken.
    if (path == name) break;
  }
  return false;
}

void* DynamicLibrary::symbol(const char* name, bool required) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr && required) throw Unavailable(name_ + " is too old to have " + name);
  return address;
}

void DynamicLibrary::unload() {
  if (handle_ != nullptr) dlclose(handle_);
  handle_ = nullptr;
}

}  // namespace kernels
