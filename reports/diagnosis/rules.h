#pragma once

#include <string>
#include <vector>

#include "reports/model/figures.h"

// Each rule adds findings. Of two with one code and device, `diagnose` keeps the graver, or else the first.
namespace reports {

using Findings = std::vector<Finding>;

void judge_failures(const Report& report, Findings& findings);
void judge_soak(const Card& card, Findings& findings);
/// The reasons that the card gave for a lower clock, and its power limit.
void judge_clocks(const Card& card, Findings& findings);
/// GEMM, memory and launches against their references.
void judge_rates(const Card& card, Findings& findings);
void judge_link(const Card& card, Findings& findings);
/// Cards of one model against each other.
void judge_siblings(const Report& report, Findings& findings);
/// What concerns no one card.
void judge_machine(const Report& report, Findings& findings);
/// Ranks and the links between them, against each other.
void judge_cluster(const Report& report, Findings& findings);

// What a rate at `share` of the healthy one costs real work, as a sentence.
std::string cost_of_slow_gemm(const Card& card, double share);
std::string cost_of_slow_memory(double share);
std::string cost_of_slow_link(const Card& card, double rate, double usual);

/// Whether the card named heat, the power brake or a hardware slowdown as the reason for its clock in this result.
bool was_held_back(const Result& result);

inline constexpr const char* kCoolingRemedy =
    "Leave a slot free beside its fans, clear dust, add airflow or lower its power limit.";

}  // namespace reports
