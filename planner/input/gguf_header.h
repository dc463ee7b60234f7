#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "reports/support/json.h"

namespace planner {

/// Each is several times what any published model has. They hold for all parts of a split model together.
inline constexpr uint64_t kMaxGgufHeaderBytes = 64 << 20;
inline constexpr uint64_t kMaxGgufTensors = 1 << 15;
inline constexpr int kMaxGgufLayers = 1024;
inline constexpr double kMaxGgufWidth = 1 << 20;
inline constexpr double kMaxGgufTokens = 1 << 30;
inline constexpr double kMaxGgufParameters = 2e13;

inline constexpr std::string_view kGgufMagic = "GGUF";

struct GgufTensor {
  std::string name;
  /// ggml's name for its type, such as "q4_k".
  std::string_view type;
  double row_length = 1;
  double parameters = 1;
  double bytes = 0;
};

/// Everything in a GGUF file that comes before the weights.
struct GgufHeader {
  /// A long string is cut short. A list of strings, or one too long to be about layers, is only described in words.
  reports::Json metadata = reports::Json::object();
  std::vector<GgufTensor> tensors;
  /// Where the weights start and end, in bytes from the start of the file.
  double data_start = 0;
  double data_end = 0;
};

/// Reads version 2 or 3 without seeking, in bounded time and memory. Throws an InputError that starts with `origin`.
GgufHeader read_gguf_header(std::istream& stream, const std::string& origin);

}  // namespace planner
