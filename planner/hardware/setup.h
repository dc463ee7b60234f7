#pragma once

#include "planner/hardware/build.h"
#include "planner/workload/prediction.h"

// What the workload model needs to know of a build. A part that the rig lacks holds nothing back.
namespace planner {

Setup setup_of(const Rig& rig, const Conditions& conditions);

/// So many of one card, cooled and fed well.
Setup setup_of(const Part& card, int count, const std::optional<MeasuredRates>& measured = {});

/// Brings the setup up to date with the rig's power limit.
void apply_cap(const Rig& rig, const std::optional<MeasuredRates>& measured, Setup& setup);

/// Whether the work fits in the cards' memory. Cheap, because it leaves their speed out.
Fit memory_fit(const Rig& rig, const Work& work);

/// What a program can have of the card's memory, in bytes.
std::optional<double> usable_bytes(const Part& card);

/// The share of its speed that the work loses as the limit on every card falls to `cap`. Unknown for unknown cards.
std::optional<double> loss_under_cap(Rig rig, const Conditions& conditions, double cap);

/// ", for about 7% less speed", or nothing if that is unknown.
std::string describe_loss(const std::optional<double>& loss);

/// Modelled ResNet-50 training on one card, by which the catalog ranks them.
std::optional<double> images_per_second(const Part& card);

}  // namespace planner
