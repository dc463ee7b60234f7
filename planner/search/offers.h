#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/catalog/catalog.h"
#include "planner/catalog/constants.h"
#include "planner/search/options.h"
#include "planner/search/plan.h"

// Whole machines of every kind, each with its price and its speed on one workload.
namespace planner {

enum class OfferKind { build, offload, ready_made };
inline std::vector<std::string> names_of(OfferKind /*tag*/) { return {"build", "offload", "ready-made"}; }

struct Offer {
  OfferKind kind = OfferKind::build;
  /// "2 x RTX 3090", "RTX 5070 + 96 GB 2-ch RAM" or "Mac mini M5 Pro 64 GB".
  std::string name;
  /// A ready-made machine is a single part of the kind `gpu`.
  Build build;
  double price = 0;
  /// With the engine and the precision that this machine runs.
  Workload workload;
  /// It has a prediction.
  Estimate estimate;
  Recipe recipe;
  /// The rules that warn about the build, and those that cannot verify it.
  std::vector<std::string> warnings;
  std::vector<std::string> unverified;

  double throughput() const { return estimate.throughput().value_or(0); }
  std::optional<double> user_speed() const { return estimate.user_speed(); }
  bool is_below_reading_speed() const { return estimate.is_below_reading_speed(); }
  const Part& card() const { return build.parts.front(); }

  /// Of the parts that set the price, which are the cards, the CPU and the RAM: the oldest date, and whether any is
  /// an estimate or second-hand. The user's own quote may have no date.
  std::optional<std::string> price_date() const;
  bool is_price_estimated() const;
  bool has_used_parts() const;
};

/// The cards in a few words, such as "2 x RTX 3090".
std::string name_of_cards(const Hardware& hardware);

/// The machines of data/machines.json, each as one part.
std::vector<Part> ready_made_parts(const Currency& currency);

/// The workload on llama.cpp, in a format that it loads, even if the user asked for another. Empty if the user chose
/// another stack, or if this is not a language model's inference.
std::optional<Workload> as_gguf(const Workload& asked);

/// As `as_gguf`, with what the cards cannot hold in host RAM.
std::optional<Workload> with_offloading(const Workload& asked);

/// The workload as this chip runs it. Empty if that needs CUDA, and the chip has none.
std::optional<Workload> workload_for(const reports::GpuSpec& chip, const Workload& asked);

/// The machines that hold a language model and meet the targets, within the budget.
std::vector<Offer> ready_made_offers(const std::vector<Part>& machines, const OperatingConditions& conditions);

/// A result of the search, whose cards must be in the catalog. `asked` is the workload as the user gave it.
Offer offer_of(const Candidate& candidate, const OperatingConditions& conditions, const Workload& asked);

}  // namespace planner
