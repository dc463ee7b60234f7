#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace kernels {

/// A library loaded on demand, so that its absence skips only what needs it.
/// It stays loaded until `unload`, because libraries with threads of their own may crash when closed.
class DynamicLibrary {
 public:
  /// Says why a copy of the library cannot be used, such as "is too old". Returns "" if it can.
  using VersionCheck = std::function<std::string(const DynamicLibrary&)>;

  /// Loads the first of the names that is on the loader's path or in one of the folders. Throws Unavailable.
  explicit DynamicLibrary(const std::vector<std::string>& names, const std::vector<std::filesystem::path>& folders = {},
                          const VersionCheck& check_version = {});

  /// Null if the library lacks the function.
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, false));
  }

  /// Throws Unavailable if the library lacks the function.
  template <class Function>
  Function* get(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, true));
  }

  void unload();

 private:
  /// Tries each copy of the library `name`. Notes in `problem` why one that exists could not be used.
  bool try_load(const std::string& name, const std::vector<std::filesystem::path>& folders,
                const VersionCheck& check_version, std::string& problem);
  void* symbol(const char* name, bool required) const;

  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace kernels
