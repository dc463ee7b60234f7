#pragma once

#include <nlohmann/json_fwd.hpp>

namespace reports {

/// Keeps keys in the order written, so that files read well.
using Json = nlohmann::ordered_json;

}  // namespace reports
