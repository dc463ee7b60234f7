#include "planner/search/search.h"

#include <gmock/gmock.h>

#include <random>

#include "planner/search/design.h"
#include "planner/views/views.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;

class RandomInputs {
 public:
  explicit RandomInputs(unsigned seed) : random_(seed) {}
  int below(size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(size_t count) { return below(count) == 0; }

  template <class List>
  auto one_of(const List& list) {
    return list.at(static_cast<size_t>(below(list.size())));
  }

  /// A few parts of each kind at random prices, sometimes with a fact changed or missing.
  Catalog small_catalog() {
    Catalog small;
    const std::string socket = one_of(std::array{"AM5", "SP3", "SP5", "sTR5"});
    for (size_t kind = 0; kind < kKinds; ++kind) {
      std::vector<Part> parts;
      std::ranges::copy_if(catalog().parts, std::back_inserter(parts), [&](const Part& part) {
        return static_cast<size_t>(part.kind) == kind && part.unit_price && is_for_platform(part, socket);
      });
      const int count = static_cast<Kind>(kind) == Kind::gpu ? 3 : 2;
      for (int i = 0; i < count; ++i) small.parts.push_back(vary(one_of(parts)));
    }
    return small;
  }

  OperatingConditions conditions() {
    OperatingConditions drawn =
        typical_conditions(one_of(std::array{"120v15a", "120v15a", "100v15a", "230v16a", "2x120v15a"}));
    drawn.per_kwh = 0.2 * below(6);
    drawn.utilization = 0.25 * (1 + below(4));
    if (one_in(6)) drawn.room_c = 33;
    if (one_in(3)) drawn.budget = 3000 + below(20000);
    if (one_in(4)) drawn.min_vram_gb = 16;
    drawn.accepts_risers = one_in(3);
    if (one_in(2))
      drawn.overheads = {.tax = 0.2, .resale = 0.3, .upkeep = 0.03, .room_cooling = 0.3, .discount_rate = 0.1};
    // Workloads that are limited by the interconnect, by VRAM or by the host.
    const std::array works{default_workload(), default_workload(), workload_of("bert-large", Task::train),
                           workload_of("qwen3-4b", Task::lora), workload_of("llama-3-8b", Task::generate, 16)};
    drawn.workload = one_of(works);
    drawn.workload.prefetch = !one_in(4);
    if (drawn.workload.is_serving() && one_in(2))
      drawn.workload.targets = {.first_token_s = 0.3 * (1 + below(4)), .user_speed = 15.0 * (1 + below(4))};
    if (drawn.workload.trains_adapter() && one_in(2))
      drawn.workload.targets = {.job_tokens = 1e9, .deadline_s = 1e5 * (1 + below(4))};
    return drawn;
  }

  Workload offloading_workload() {
    Workload drawn = workload_of(one_of(std::array{"gpt-oss-120b", "qwen3-30b-a3b", "qwen3-32b"}), Task::generate);
    drawn.stack = SoftwareStack::llama_cpp;
    drawn.precision = Precision::q8_0;
    drawn.offload = true;
    if (one_in(4)) drawn.gpu_layers = 4;
    return drawn;
  }

  Requirements requirements() {
    Requirements drawn{.gpus = 1 + below(5), .allow_used = true};
    if (one_in(4)) drawn.max_gpus = drawn.gpus + 2;
    return drawn;
  }

  Goal goal() {
    Goal drawn{one_in(5) ? Objective::price : Objective::value};
    if (one_in(4)) drawn.tolerated = RuleStatus::warn;
    if (one_in(4)) drawn.min_throughput = 1500;
    return drawn;
  }

 private:
  /// Mostly parts of one platform, because otherwise too few catalogs would have a feasible build.
  bool is_for_platform(const Part& part, const std::string& socket) {
    if (one_in(25)) return true;
    if (part.kind == Kind::ram)
      return (part.ram_type == "DDR4") == (socket == "SP3") && part.registered == (socket != "AM5");
    return part.socket.value_or(socket) == socket &&
           (part.sockets.empty() || std::ranges::count(part.sockets, socket) > 0);
  }

  Part vary(Part part) {
    part.unit_price = std::round(part.unit_price.value_or(0) * (50 + below(100)) / 100);
    part.unverified = one_in(20);
    if (one_in(10)) part.length_mm.reset();
    if (one_in(10) && part.kind == Kind::cpu) part.watts.reset();
    if (one_in(10) && (part.kind == Kind::ram || part.kind == Kind::cooler)) part.watts = 60;
    return part;
  }

  std::mt19937 random_;
};

/// How a complete build ranks, using only `evaluate`. Lower is better, and an infeasible build has no rank.
using Rank = std::optional<std::pair<RuleStatus, double>>;

RuleStatus worst_answer(const Plan& plan) {
  const auto is_unverified = [](const Part& part) { return part.unverified && part.kind != Kind::other; };
  RuleStatus worst = RuleStatus::pass;
  if (std::ranges::any_of(plan.build.parts, is_unverified)) worst = RuleStatus::unknown;
  for (const RuleAnswer& rule : plan.rules) worst = std::max(worst, rule.status);
  return worst;
}

Rank rank_of(const Hardware& hardware, const OperatingConditions& conditions, const Catalog& parts, const Goal& goal) {
  const Plan plan = evaluate(build_of(hardware), conditions, parts);
  const double throughput = plan.estimate.throughput().value();
  if (!plan.is_feasible() || throughput < goal.min_throughput.value_or(0)) return std::nullopt;
  if (plan.power.overloads_circuit || plan.power.psu < plan.power.load) return std::nullopt;
  RuleStatus status = worst_answer(plan);
  if (status <= goal.tolerated) status = RuleStatus::pass;
  if (goal.objective == Objective::speed) return {{status, 1 / throughput}};
  if (goal.objective == Objective::price) return {{status, plan.total_price.value()}};
  return {{status, plan.cost.ownership.total() / throughput}};
}

Rank brute_force(const SearchSpace& space, size_t depth, Hardware hardware, const OperatingConditions& conditions,
                 const Catalog& parts, const Goal& goal) {
  if (depth == kSearchOrder.size()) {
    set_spacing_and_power_cap(hardware, conditions);
    return rank_of(hardware, conditions, parts, goal);
  }
  Rank best;
  const Kind kind = kSearchOrder.at(depth);
  for (const Option& option : space[kind]) {
    if (!is_compatible(option, hardware, conditions)) continue;
    hardware[kind] = option.items;
    if (kind == Kind::computer_case) hardware[Kind::other] = option.extras;
    const Rank rank = brute_force(space, depth + 1, hardware, conditions, parts, goal);
    if (rank && (!best || *rank < *best)) best = rank;
  }
  return best;
}

struct SearchResult {
  Candidate found;
  double score = 0;
  /// What brute force reaches.
  double best_score = 0;
};

/// Fails the test unless both agree on whether a build is feasible, and on the best build's status.
std::optional<SearchResult> search_and_brute_force(const SearchSpace& space, const OperatingConditions& conditions,
                                                   const Catalog& parts, const Goal& goal) {
  const Rank expected = brute_force(space, 0, {}, conditions, parts, goal);
  const auto found = search(space, conditions, goal);
  EXPECT_EQ(found.has_value(), expected.has_value());
  if (!found || !expected) return std::nullopt;
  const Rank rank = rank_of(found->hardware, conditions, parts, goal);
  EXPECT_TRUE(rank);
  if (!rank) return std::nullopt;
  EXPECT_EQ(rank->first, expected->first);
  return SearchResult{*found, rank->second, expected->second};
}

TEST(Search, FindsWhatBruteForceFinds) {
  std::map<RuleStatus, int> feasible;
  int capped = 0;
  // The sanitizers are ten times as slow, and fewer seeds cover the same code paths.
  constexpr unsigned kSeeds = SANITIZED != 0 ? 50 : 250;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomInputs random(seed);
    const Catalog parts = random.small_catalog();
    const OperatingConditions conditions = random.conditions();
    const CatalogOptions options(random.requirements(), parts);
    const Goal goal = random.goal();
    const auto result = search_and_brute_force(options.space, conditions, parts, goal);
    if (!result) continue;
    EXPECT_NEAR(result->score, result->best_score, result->best_score * 1e-9);
    ++feasible[result->found.status];
    if (result->found.hardware.power_cap_w) ++capped;
  }
  // The comparison is meaningful only if the random inputs reach every kind of outcome.
  for (const RuleStatus status : {RuleStatus::pass, RuleStatus::unknown, RuleStatus::warn})
    EXPECT_GE(feasible[status], kSeeds / 50) << reports::name_of(status);
  EXPECT_GE(capped, (kSeeds + 50) / 100);
}

TEST(Search, ForSpeedComesWithinTwoPercentOfBruteForce) {
  int found_count = 0;
  constexpr unsigned kSeeds = SANITIZED != 0 ? 20 : 80;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomInputs random(seed);
    const Catalog parts = random.small_catalog();
    const OperatingConditions conditions = random.conditions();
    const CatalogOptions options(random.requirements(), parts);
    const Goal goal{Objective::speed};
    const auto result = search_and_brute_force(options.space, conditions, parts, goal);
    if (!result) continue;
    EXPECT_LE(result->score, result->best_score * 1.02);
    ++found_count;
  }
  EXPECT_GE(found_count, kSeeds / 10);
}

/// Costlier CPUs and RAM can win here, by being faster.
TEST(Search, FindsWhatBruteForceFindsWhenTheHostRunsPartOfTheModel) {
  int offloaded = 0;
  int with_spare_ram = 0;
  constexpr unsigned kSeeds = SANITIZED != 0 ? 30 : 100;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomInputs random(seed);
    const Catalog parts = random.small_catalog();
    OperatingConditions conditions = random.conditions();
    conditions.workload = random.offloading_workload();
    if (random.one_in(8)) conditions.ram_speed = RamSpeed{.peak = 150e9, .channels = 3};
    const CatalogOptions options({.gpus = 1 + random.below(2), .allow_used = true}, parts);
    Goal goal = random.goal();
    if (goal.min_throughput) goal.min_throughput = 20;
    const auto result = search_and_brute_force(options.space, conditions, parts, goal);
    if (!result) continue;
    EXPECT_NEAR(result->score, result->best_score, result->best_score * 1e-9);
    const Plan plan = evaluate(build_of(result->found.hardware), conditions, parts);
    if (!plan.estimate.fit.is_offloaded()) continue;
    ++offloaded;
    if (result->found.hardware.total(Kind::ram, &Part::gb) >= 2 * plan.ram.recommended_gb) ++with_spare_ram;
  }
  EXPECT_GE(offloaded, kSeeds / 10);
  EXPECT_GE(with_spare_ram, kSeeds / 50);
}

TEST(Search, EveryResultPassesCheckAfterBeingSaved) {
  int builds = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    RandomInputs random(seed);
    const OperatingConditions conditions = random.conditions();
    const int gpus = 1 + static_cast<int>(seed % 8);
    Requirements requirements{.gpus = gpus};
    if (gpus < 4) requirements.later_gpus = random.below(3);
    requirements.allow_used = random.one_in(2);
    const Plan plan = design(requirements, conditions, catalog());
    if (!plan.is_feasible()) continue;
    const reports::Json saved = reports::parse_json(plan_json(plan, {}), "plan");
    std::vector<reports::Json> lists{saved["build"]};
    for (const reports::Json& alternative : saved["alternatives"]) {
      // The others are for another stack.
      if (!alternative["reason"].get<std::string>().starts_with("with --stack")) lists.push_back(alternative["build"]);
    }
    for (const reports::Json& build : lists) {
      const std::string parts = build["parts"].dump();
      const Plan again = check(parts.substr(1, parts.size() - 2), conditions, build["free_slots_between"]);
      EXPECT_TRUE(again.is_feasible());
      EXPECT_EQ(again.total_price, build["total_price"].get<double>());
      EXPECT_EQ(BuildHardware(again.build).count(Kind::gpu), gpus);
      ++builds;
    }
  }
  EXPECT_GT(builds, 90);
}

TEST(Search, OneToEightCardsCanBeBuiltOnAnOrdinaryCircuit) {
  for (int gpus = 1; gpus <= 8; ++gpus) {
    const Plan plan = design({.gpus = gpus}, typical_conditions(), catalog());
    EXPECT_TRUE(plan.is_feasible()) << gpus;
    EXPECT_LE(plan.power.wall, 1440);
    EXPECT_NE(plan.cooling.risk, CoolingRisk::high);
    for (const Part& part : plan.build.parts) EXPECT_TRUE(!part.used && !part.reason.empty()) << part.name;
  }
}

}  // namespace
