#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "planner/catalog/part.h"

// The words in a shop's name for a part. data/part_words.json has the patterns.
namespace planner {

/// Runs of letters or of digits, in lower case and sorted.
using Words = std::vector<std::string>;

/// For a model's name that holds no description. "RM850x" has the words "850", "rm" and "x".
Words model_words(Kind kind, std::string_view model);

struct ProductName {
  /// In lower case, and spelled as the catalog does.
  std::string text;
  /// The text without what describes the part, such as "80+ Gold" or "Video Card".
  std::string model;
  Words words;
  /// Those of `words` that follow a description, and so may be a shop's praise.
  Words later_words;
};
ProductName read_product_name(Kind kind, std::string_view name);

/// Whether people leave this word out of a model's name, as they do "Gaming".
bool is_optional_word(Kind kind, const std::string& word);

/// Whether these words say enough to stand for a longer name. "Gigabyte 3090" does not, and "3090 Turbo" does.
bool names_product_line(Kind kind, const Words& words_without_maker);

/// Compares what tells versions of one model apart, such as a year or a CAS latency. Returns nothing if they conflict,
/// and otherwise a score that is higher the more they agree. Both texts are in lower case.
std::optional<int> compare_versions(Kind kind, const std::string& wanted, const std::string& listed);

}  // namespace planner
