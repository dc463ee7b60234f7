#pragma once

#include <string>

#include "planner/input/build_file.h"
#include "planner/workload/architecture.h"
#include "reports/model/report.h"

// The files that flags name. Trying advice reads the flags again, but a pipe can be read only once, so each file is
// kept. All throw InputError.
namespace planner {

const ModelArchitecture& given_model(const std::string& name_or_path);
const reports::Report& given_report(const std::string& path);
const BuildFile& given_build(const std::string& path);

/// For a program that runs more than one command.
void forget_given_files();

}  // namespace planner
