#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reports {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

/// "1,388.9".
std::string format_number(double value, int decimals = 0);
/// Up to `decimals` places, without trailing zeros.
std::string format_short(double value, int decimals = 2);
/// "64 KiB", "23.6 GiB".
std::string format_bytes(int64_t bytes);
/// As `format_bytes`, for an estimated size, which may not fit in an integer.
std::string format_size(double bytes);
/// Three significant digits with an SI prefix: "166 TFLOP/s", "2.41 us".
std::string format_quantity(double value, std::string_view unit);
/// A wait, which is known to two or three digits: "230 ms", "2.4 s", "12 min", "36 h", "5.2 days".
std::string format_duration(double seconds);
/// "15%" for 0.15.
std::string format_percent(double share, int decimals = 0);

/// A number as people write it: "1,299.99", "1.299,99", "1 299", "0,30".
/// A single comma before three digits is read as a thousands separator.
std::optional<double> read_number(std::string_view text);

/// A number followed by one of the suffixes, in any letter case, times that suffix's factor.
std::optional<double> read_scaled(std::string_view text, const std::map<std::string, double>& factors);

// Each parser takes the flag or cell that the text came from, to name it in an InputError.

double parse_number(std::string_view text, std::string_view origin, double min_value, double max_value);
int parse_count(std::string_view text, std::string_view origin, int min_value, int max_value);
/// The index of the name, in any letter case.
size_t parse_choice(std::string_view text, std::string_view origin, const std::vector<std::string>& names);
/// "20G", "20 GiB", "512M", "4096". G and GiB are binary; GB is decimal.
int64_t parse_bytes(std::string_view text, std::string_view origin);
/// "90", "90s", "30m", "1.5h", "2 weeks".
double parse_seconds(std::string_view text, std::string_view origin);
/// "15%" or "0.15", from 0 to 1.
double parse_share(std::string_view text, std::string_view origin);

}  // namespace reports
