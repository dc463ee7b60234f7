#pragma once

#include "planner/cli/plan_flags.h"
#include "planner/input/measured.h"
#include "planner/search/advise.h"
#include "planner/search/plan.h"
#include "reports/document/output.h"

// The steps that designing a build and `check` share.
namespace planner {

/// Adds the measurements of --from to the inputs. `wanted` picks the GPU model if the report has several.
MeasuredMachine load_measurements(const reports::Arguments& arguments, const reports::GpuSpec* wanted,
                                  const Catalog& catalog, PlanInputs& inputs);

/// vLLM is the default only on NVIDIA's cards.
void suit_workload_to(const reports::GpuSpec* chip, Workload& workload);
void suit_workload_to(const std::vector<Part>& parts, Workload& workload);

/// Completes the plan with its assumptions, its advice and the common jobs, and writes it out.
reports::Exit emit_plan(Plan& plan, const PlanInputs& inputs, const Catalog& catalog, AdviceScope advice,
                        const reports::Arguments& arguments, const reports::Output& output);

}  // namespace planner
