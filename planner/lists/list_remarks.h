#pragma once

#include <optional>
#include <string>

#include "planner/lists/list_row.h"

// What a line says besides its part, its count and its price.
namespace planner {

inline constexpr const char* kUsedWords =
    "used|second[- ]?hand|pre-?owned|refurb(?:ished)?|gebraucht|d'occasion|occasion|usad[oa]|usat[oa]|tweedehands";
inline constexpr const char* kOwnedWords =
    "(?:already )?(?:owned|own|have(?: it| them)?)|existing|reused|on hand|vorhanden|purchased";

/// Moves what a name says about the part's condition to the row's facts: "used", "owned", "capped at 280 W".
void take_remarks(std::string& name, ListRow& row);

/// Without the commas, dashes and brackets that are left where something was removed.
std::string tidied(const std::string& text);

/// The role of a row that is no part, from its label: "Subtotal", "MwSt. 19%". Nothing for any other text.
std::optional<RowRole> summary_role(const std::string& label);

}  // namespace planner
