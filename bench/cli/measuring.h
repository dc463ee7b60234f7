#pragma once

#include "bench/runner/request.h"
#include "reports/cli/command_line.h"

// What the commands that measure share. Each parser throws InputError.
namespace bench {

DeviceChoice parse_devices(const reports::Arguments& arguments);
Settings parse_settings(const reports::Arguments& arguments);
std::optional<std::string> parse_label(const reports::Arguments& arguments);

/// Writes the report of a run that was killed. It does not replace an earlier file.
void write_partial_report(const reports::Report& report, reports::Output output);

/// Writes the report, and its summary to stderr.
reports::Exit write_report(const reports::Report& report, const reports::Output& output,
                           const reports::Arguments& arguments);

}  // namespace bench
