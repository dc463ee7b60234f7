#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace reports {

/// A JSON value that is neither a list nor an object.
using Scalar = std::variant<int64_t, double, bool, std::string>;
using Params = std::map<std::string, Scalar>;

std::string to_text(const Scalar& value);

/// The value as text, or "" if there is none.
std::string text_of(const Params& params, const std::string& key);
std::optional<double> number_of(const Params& params, const std::string& key);

}  // namespace reports
