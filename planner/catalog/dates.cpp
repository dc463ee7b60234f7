#include "planner/catalog/dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace std::chrono;

constexpr std::array<std::string_view, 12> kMonths{"jan", "feb", "mar", "apr", "may", "jun",
                                                   "jul", "aug", "sep", "oct", "nov", "dec"};

constexpr const char* kDigits = "0123456789";

std::vector<int> numbers_in(const std::string& text) {
  constexpr size_t kMaxDigits = 6;
  std::vector<int> numbers;
  size_t start = text.find_first_of(kDigits);
  while (start != std::string::npos) {
    const size_t end = std::min({text.find_first_not_of(kDigits, start), text.size(), start + kMaxDigits});
    numbers.push_back(std::stoi(text.substr(start, end - start)));
    start = text.find_first_of(kDigits, end);
  }
  return numbers;
}

/// From 1 to 12.
std::optional<int> month_named_in(const std::string& text) {
  for (size_t i = 0; i < kMonths.size(); ++i) {
    if (text.find(kMonths.at(i)) != std::string::npos) return static_cast<int>(i) + 1;
  }
  return std::nullopt;
}

/// Spreadsheets count days from the end of 1899.
std::optional<sys_days> spreadsheet_date(const std::vector<int>& numbers) {
  if (numbers.size() != 1 || numbers[0] <= 30000 || numbers[0] >= 80000) return std::nullopt;
  return sys_days(1899y / December / 30) + days(numbers[0]);
}

/// For a date that ends with its year. A date written with points has the day first by convention.
bool has_day_first(const std::string& text, const std::vector<int>& numbers) {
  return text.find('.') != std::string::npos || numbers[0] > 12 || numbers[0] == numbers[1];
}

std::optional<sys_days> valid_date(int year_number, int month_number, int day_number) {
  if (year_number < 1990 || year_number > 2200 || month_number > 12 || day_number > 31) return std::nullopt;
  const year_month_day date{year(year_number), month(static_cast<unsigned>(month_number)),
                            day(static_cast<unsigned>(day_number))};
  if (!date.ok()) return std::nullopt;
  return sys_days(date);
}

}  // namespace

sys_days parse_date(const std::string& text, const std::string& origin) {
  const auto error = [&](const char* cause) {
    return reports::InputError(
        fmt::format("{}: {} {}. Write the date as YYYY-MM-DD.", origin, reports::in_quotes(text), cause));
  };
  const std::string lower_case = reports::lower(text.substr(0, 40));
  std::vector<int> numbers = numbers_in(lower_case);
  const std::optional<int> named_month = month_named_in(lower_case);
  // "31 Jan 2026" and "Jan 31, 2026" both become 31, 1, 2026.
  if (named_month && !numbers.empty()) numbers.insert(numbers.begin() + 1, *named_month);
  if (const auto from_spreadsheet = spreadsheet_date(numbers)) return *from_spreadsheet;
  if (numbers.size() < 3) throw error("is not a date");

  std::optional<sys_days> date;
  if (numbers[0] >= 1000) {
    date = valid_date(numbers[0], numbers[1], numbers[2]);
  } else if (named_month || has_day_first(text, numbers)) {
    date = valid_date(numbers[2], numbers[1], numbers[0]);
  } else if (numbers[1] > 12) {
    date = valid_date(numbers[2], numbers[0], numbers[1]);
  } else {
    throw error("could have the day or the month first");
  }
  if (!date) throw error("is not a date");
  return *date;
}

std::string format_date(sys_days date) {
  const year_month_day parts(date);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(parts.year()), static_cast<unsigned>(parts.month()),
                     static_cast<unsigned>(parts.day()));
}

}  // namespace planner
