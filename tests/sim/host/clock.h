#pragma once

// The simulated clock, which a preloaded library gives to gpubench in place of the steady one. docs/testing.md
// describes it.
namespace sim {

double now();
/// Lets modelled time pass. A worker waits here if it has run ahead of gpubench and the other workers.
void advance_clock_to(double time);
/// From here on, deadlines run out without this process.
void leave_clock();

inline constexpr const char* kScenarioVariable = "GPUBENCH_SIM_SCENARIO";
/// "AT FOR", in seconds: when all processes are suspended, and for how long.
inline constexpr const char* kSuspensionVariable = "GPUBENCH_SIM_SUSPENSION";
/// The type that fstatfs gives for every file system.
inline constexpr const char* kFileSystemVariable = "GPUBENCH_SIM_FILE_SYSTEM";

}  // namespace sim
