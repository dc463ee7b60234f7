#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "planner/catalog/part.h"

// What the words of a parts list mean, in several languages. data/list_words.json has them.
namespace planner {

/// Without letter case, accents and punctuation, and with single spaces: "Qté." is "qte".
std::string plain_words(std::string_view text);

/// The place of these plain words in one of the file's lists of "words", such as "count". Nothing if they are not in
/// it.
std::optional<size_t> place_in(const std::string& list, const std::string& words);
inline bool is_in(const std::string& list, const std::string& words) { return place_in(list, words).has_value(); }
/// Whether any one of these plain words is in the list.
bool has_word_of(const std::string& list, const std::string& words);

struct Label {
  /// Empty for a label such as "Custom", which leaves the kind to the name.
  std::optional<Kind> kind;
};
/// Reads "Video Card", "GPU 2" or "Netzteil". Nothing if it is no label of a part.
std::optional<Label> read_label(std::string_view text);

/// The kind that a name shows by its words, as "Ryzen" or "power supply" does.
std::optional<Kind> kind_in_name(const std::string& name);
/// As `kind_in_name`, but it also asks the catalog, and takes weaker hints such as "850W".
std::optional<Kind> infer_kind(const std::string& name);

}  // namespace planner
