#include "planner/search/search.h"

#include <gmock/gmock.h>

#include <random>

#include "planner/search/design.h"
#include "planner/views/views.h"
#include "tests/planner/builds.h"

namespace {

using namespace planner;

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  int upto(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  /// A few parts of each kind, at random prices, and now and then with a fact changed or missing.
  Catalog small_catalog() {
    Catalog small;
    const std::string socket = std::array{"AM5", "SP3", "SP5", "sTR5"}.at(static_cast<size_t>(upto(4)));
    for (size_t kind = 0; kind < kKinds; ++kind) {
      std::vector<Part> parts;
      std::ranges::copy_if(catalog().parts, std::back_inserter(parts), [&](const Part& part) {
        return static_cast<size_t>(part.kind) == kind && suits(part, socket);
      });
      for (int i = 0; i < (static_cast<Kind>(kind) == Kind::gpu ? 3 : 2); ++i)
        small.parts.push_back(vary(parts[static_cast<size_t>(upto(static_cast<int>(parts.size())))]));
    }
    return small;
  }

  Conditions conditions() {
    Conditions drawn = usual_conditions(
        std::array{"120v15a", "120v15a", "100v15a", "230v16a", "2x120v15a"}.at(static_cast<size_t>(upto(5))));
    drawn.per_kwh = 0.2 * upto(6);
    drawn.utilization = 0.25 * (1 + upto(4));
    drawn.room_c = upto(6) == 0 ? 33 : 22;
    if (upto(3) == 0) drawn.budget = 3000 + upto(20000);
    if (upto(4) == 0) drawn.min_vram_gb = 16;
    drawn.accepts_risers = upto(3) == 0;
    if (upto(2) == 0)
      drawn.overheads = {.tax = 0.2, .resale = 0.3, .upkeep = 0.03, .room_cooling = 0.3, .discount_rate = 0.1};
    // Work that the link, the memory or the host holds back.
    const std::array works{default_work(), default_work(), work_of("bert-large", Task::train),
                           work_of("qwen3-4b", Task::lora), work_of("llama-3-8b", Task::generate, 16)};
    drawn.work = works.at(static_cast<size_t>(upto(works.size())));
    drawn.work.prefetch = upto(4) > 0;
    return drawn;
  }

 private:
  /// Mostly parts of one platform, or too few catalogs would hold a feasible build.
  bool suits(const Part& part, const std::string& socket) {
    if (upto(25) == 0) return true;
    if (part.kind == Kind::ram)
      return (part.ram_type == "DDR4") == (socket == "SP3") && part.registered == (socket != "AM5");
    return part.socket.value_or(socket) == socket &&
           (part.sockets.empty() || std::ranges::count(part.sockets, socket) > 0);
  }

  Part vary(Part part) {
    part.unit_price = std::round(part.unit_price.value_or(0) * (50 + upto(100)) / 100);
    part.unverified = upto(20) == 0;
    if (upto(10) == 0) part.length_mm.reset();
    if (upto(10) == 0 && (part.kind == Kind::ram || part.kind == Kind::cooler)) part.watts = 60;
    return part;
  }

  std::mt19937 random_;
};

/// How a whole build ranks, from `evaluate` alone: the lower, the better.
using Rank = std::optional<std::pair<Answer, double>>;

Rank rank_of(const Rig& rig, const Conditions& conditions, const Catalog& parts, const Goal& goal) {
  const Plan plan = evaluate(build_of(rig), conditions, parts);
  const double throughput = plan.estimate.throughput().value();
  if (!plan.is_feasible() || throughput < goal.least_throughput.value_or(0)) return std::nullopt;
  Answer worst = std::ranges::any_of(plan.build.parts,
                                     [](const Part& part) { return part.unverified && part.kind != Kind::other; })
                     ? Answer::unknown
                     : Answer::pass;
  for (const RuleAnswer& rule : plan.rules) worst = std::max(worst, rule.answer);
  return {{worst <= goal.tolerated ? Answer::pass : worst,
           goal.cheapest ? plan.total_price.value() : plan.cost.ownership.total() / throughput}};
}

Rank brute_force(const Space& space, size_t depth, Rig rig, const Conditions& conditions, const Catalog& parts,
                 const Goal& goal) {
  if (depth == kSearchOrder.size()) {
    complete_rig(rig, conditions);
    return rank_of(rig, conditions, parts, goal);
  }
  Rank best;
  const Kind kind = kSearchOrder.at(depth);
  for (const Option& option : space[kind]) {
    if (!suits(option, rig, conditions)) continue;
    rig[kind] = option.items;
    if (kind == Kind::computer_case) rig[Kind::other] = option.extras;
    const Rank rank = brute_force(space, depth + 1, rig, conditions, parts, goal);
    if (rank && (!best || *rank < *best)) best = rank;
  }
  return best;
}

TEST(Search, FindsWhatBruteForceFinds) {
  std::map<Answer, int> feasible;
  int capped = 0;
  // Under the sanitizers, which are ten times as slow, a part of the draws takes the same paths.
  constexpr unsigned kSeeds = SANITIZED != 0 ? 50 : 250;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Catalog parts = dice.small_catalog();
    const Conditions conditions = dice.conditions();
    const int gpus = 1 + dice.upto(5);
    const Choices choices({.gpus = gpus, .most_gpus = dice.upto(4) == 0 ? gpus + 2 : 0, .allow_used = true}, parts);
    const Goal goal{.cheapest = dice.upto(5) == 0,
                    .tolerated = dice.upto(4) == 0 ? Answer::warn : Answer::pass,
                    .least_throughput = dice.upto(4) == 0 ? 1500 : 0};
    const Rank expected = brute_force(choices.space, 0, {}, conditions, parts, goal);
    const auto found = search(choices.space, conditions, goal);
    ASSERT_EQ(found.has_value(), expected.has_value());
    if (!found) continue;
    const Rank rank = rank_of(found->rig, conditions, parts, goal);
    ASSERT_TRUE(rank);
    EXPECT_EQ(rank->first, expected->first);
    EXPECT_NEAR(rank->second, expected->second, expected->second * 1e-9);
    ++feasible[found->answer];
    capped += found->rig.power_cap_w ? 1 : 0;
  }
  // The draws must reach every kind of outcome for the agreement to mean anything.
  for (const Answer answer : {Answer::pass, Answer::unknown, Answer::warn})
    EXPECT_GE(feasible[answer], kSeeds / 50) << reports::name_of(answer);
  EXPECT_GE(capped, (kSeeds + 50) / 100);
}

TEST(Search, EveryResultPassesCheckAfterBeingSaved) {
  int builds = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Conditions conditions = dice.conditions();
    const int gpus = 1 + static_cast<int>(seed % 8);
    const Plan plan = design({.gpus = gpus, .later_gpus = gpus < 4 ? dice.upto(3) : 0, .allow_used = dice.upto(2) == 0},
                             conditions, catalog());
    if (!plan.is_feasible()) continue;
    const reports::Json saved = reports::parse_json(plan_json(plan, {}), "plan");
    std::vector<reports::Json> lists{saved["build"]};
    for (const reports::Json& alternative : saved["alternatives"]) lists.push_back(alternative["build"]);
    for (const reports::Json& build : lists) {
      const std::string parts = build["parts"].dump();
      const Plan again = check(parts.substr(1, parts.size() - 2), conditions, build["free_slots_between"]);
      EXPECT_TRUE(again.is_feasible());
      EXPECT_EQ(again.total_price, build["total_price"].get<double>());
      EXPECT_EQ(BuildRig(again.build).count(Kind::gpu), gpus);
      ++builds;
    }
  }
  EXPECT_GT(builds, 90);
}

TEST(Search, OneToEightCardsCanBeBuiltOnAnOrdinaryCircuit) {
  for (int gpus = 1; gpus <= 8; ++gpus) {
    const Plan plan = design({.gpus = gpus}, usual_conditions(), catalog());
    EXPECT_TRUE(plan.is_feasible()) << gpus;
    EXPECT_LE(plan.power.wall, 1440);
    EXPECT_NE(plan.cooling.risk, Risk::high);
    for (const Part& part : plan.build.parts) EXPECT_TRUE(!part.used && !part.reason.empty()) << part.name;
  }
}

}  // namespace
