#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reports {

/// A catalog entry's name, followed by its aliases.
using Names = std::vector<std::string>;

struct NameMatch {
  /// Indices of the entries that fit best. One is a match; more are ambiguous.
  std::vector<size_t> entries;
  /// Whether the query is a whole name, ignoring case, spacing, brand words and memory size.
  bool exact = false;
};

/// Matches loosely: "4090", "rtx4090" and "NVIDIA GeForce RTX 4090" all find the same card. A whole name wins over
/// longer names that contain the query.
NameMatch match_name(std::string_view query, const std::vector<Names>& entries);

/// The entry whose whole name appears in a longer product name, as "RTX 4090" does in "MSI RTX 4090 Suprim 24G".
/// Nothing if the words after it make it another model, as "Ti" or "Laptop" would.
std::optional<size_t> find_name_within(std::string_view product, const std::vector<Names>& entries);

/// The 24 of "RTX 4090 24GB".
std::optional<double> stated_gb(std::string_view product);

/// The index of the one match. Otherwise throws InputError that names `origin` and lists candidates.
size_t require_name(std::string_view query, const std::vector<Names>& entries, std::string_view origin);

}  // namespace reports
