#pragma once

#include <chrono>
#include <string>

namespace planner {

/// Reads 2026-01-31, 2026/01/31, 31.01.2026, 31 Jan 2026, Jan 31, 2026, a spreadsheet's day number, and 31/01/2026 or
/// 1/31/2026 if the order is unambiguous. Throws InputError that names `origin`.
std::chrono::sys_days parse_date(const std::string& text, const std::string& origin);

/// YYYY-MM-DD.
std::string format_date(std::chrono::sys_days date);

}  // namespace planner
