#pragma once

#include <cstdlib>
#include <string>

namespace reports {

/// The value of an environment variable, or `fallback` if it is unset or empty.
inline std::string getenv_or(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return fallback;
  return value;
}

}  // namespace reports
