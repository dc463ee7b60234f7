#include "planner/catalog/dates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "reports/support/errors.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace std::chrono;

constexpr std::array<std::string_view, 12> kMonths{"jan", "feb", "mar", "apr", "may", "jun",
                                                   "jul", "aug", "sep", "oct", "nov", "dec"};

/// The numbers in the text. A month's name is put after the day, which is where its number would stand in 31.01.2026.
std::vector<int> numbers_in(const std::string& text, bool& names_month) {
  std::vector<int> numbers;
  for (size_t at = text.find_first_of("0123456789"); at != std::string::npos;
       at = text.find_first_of("0123456789", at)) {
    const size_t end = std::min({text.find_first_not_of("0123456789", at), text.size(), at + 6});
    numbers.push_back(std::stoi(text.substr(at, end - at)));
    at = end;
  }
  const auto named =
      std::ranges::find_if(kMonths, [&](std::string_view name) { return text.find(name) != std::string::npos; });
  names_month = named != kMonths.end() && !numbers.empty();
  if (names_month) numbers.insert(numbers.begin() + 1, static_cast<int>(named - kMonths.begin()) + 1);
  return numbers;
}

}  // namespace

sys_days parse_date(const std::string& text, const std::string& origin) {
  const auto refuse = [&](const char* cause) {
    return reports::InputError(
        fmt::format("{}: {} {}. Write the date as YYYY-MM-DD.", origin, reports::in_quotes(text), cause));
  };
  bool names_month = false;
  std::vector<int> numbers = numbers_in(reports::lower(text.substr(0, 40)), names_month);
  // Spreadsheets count days from the end of 1899.
  if (numbers.size() == 1 && numbers[0] > 30000 && numbers[0] < 80000)
    return sys_days(1899y / December / 30) + days(numbers[0]);
  if (numbers.size() < 3) throw refuse("is not a date");
  if (numbers[0] < 1000) {
    const bool day_first =
        names_month || text.find('.') != std::string::npos || numbers[0] > 12 || numbers[0] == numbers[1];
    if (!day_first && numbers[1] <= 12) throw refuse("could have the day or the month first");
    numbers = {numbers[2], numbers[day_first ? 1 : 0], numbers[day_first ? 0 : 1]};
  }
  const year_month_day date{year(numbers[0]), month(static_cast<unsigned>(numbers[1])),
                            day(static_cast<unsigned>(numbers[2]))};
  if (!date.ok() || numbers[0] < 1990 || numbers[0] > 2200 || numbers[1] > 12 || numbers[2] > 31)
    throw refuse("is not a date");
  return date;
}

std::string format_date(sys_days date) {
  const year_month_day parts(date);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(parts.year()), static_cast<unsigned>(parts.month()),
                     static_cast<unsigned>(parts.day()));
}

}  // namespace planner
