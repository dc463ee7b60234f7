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
  /// Why a copy will not do, such as "is too old"; empty if it will.
  using Objection = std::function<std::string(const DynamicLibrary&)>;

  /// Loads the first of the names that the loader finds, or else one of the folders holds. Throws Unavailable.
  explicit DynamicLibrary(const std::vector<std::string>& names, const std::vector<std::filesystem::path>& folders = {},
                          const Objection& objection = {});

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
  void* symbol(const char* name, bool required) const;

  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace kernels
