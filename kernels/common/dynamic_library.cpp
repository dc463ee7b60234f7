#include "kernels/common/dynamic_library.h"

#include <dlfcn.h>

#include "kernels/common/errors.h"

namespace kernels {

DynamicLibrary::DynamicLibrary(const std::vector<std::string>& names, const std::vector<std::filesystem::path>& folders,
                               const Objection& objection) {
  std::string fault;
  for (const std::string& name : names) {
    name_ = name;
    std::vector<std::string> places{name};
    for (const std::filesystem::path& folder : folders) {
      if (std::error_code ignored; std::filesystem::exists(folder / name, ignored)) places.push_back(folder / name);
    }
    for (const std::string& place : places) {
      handle_ = dlopen(place.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (handle_ != nullptr) {
        const std::string lack = objection ? objection(*this) : "";
        if (lack.empty()) return;
        fault = (name + " ").append(lack);
        unload();
        continue;
      }
      const std::string error = dlerror();
      if (error.starts_with(name + ": cannot open")) continue;
      // The path stays out of reports.
      if (fault.empty()) fault = name + " does not load (" + error.substr(error.rfind('/') + 1) + ")";
      // The loader's choice is the user's, so another copy must not hide that it is broken.
      if (place == name) break;
    }
  }
  throw Unavailable(fault.empty() ? names.front() + " is not installed" : fault);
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
