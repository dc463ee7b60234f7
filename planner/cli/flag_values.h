#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "reports/cli/command_line.h"

// Flags and kinds of value that several commands share. The readers throw InputError.
namespace planner {

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

reports::Flag gpu_flag();
reports::Flag prices_flag();
reports::Flag details_flag();
reports::Flag parts_list_flag();
reports::Flag exchange_rate_flag();

/// Where the result goes. Refuses to overwrite any of the command's input files.
reports::Output read_output(const reports::Arguments& arguments);

/// Whether to show all and not one screen. Every format but text does.
bool shows_details(const reports::Arguments& arguments, const reports::Output& output);

/// The text of --gpu. For a chip with unified memory, it names the version that is sold with the size of --ram.
std::optional<std::string> gpu_flag(const reports::Arguments& arguments);

/// The card that --gpu names.
std::optional<Part> named_card(const reports::Arguments& arguments, const Catalog& catalog);

// Each of these returns nothing if the flag is absent.

std::optional<int> count_flag(const reports::Arguments& arguments, const std::string& flag, int min, int max);
/// A size in GB, from "24", "24G" or "4 TB".
std::optional<double> gb_flag(const reports::Arguments& arguments, const std::string& flag);
/// From "450" or "450W".
std::optional<double> watts_flag(const reports::Arguments& arguments, const std::string& flag);

std::chrono::sys_days current_date();

}  // namespace planner
