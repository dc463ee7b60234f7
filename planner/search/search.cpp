#include "planner/search/search.h"

#include <algorithm>
#include <cmath>

#include "planner/hardware/setup.h"
#include "planner/hardware/slots.h"
#include "planner/search/evaluate.h"

namespace planner {
namespace {

constexpr size_t kDepths = kSearchOrder.size();
static_assert(kSearchOrder.front() == Kind::gpu);

size_t depth_of(Kind kind) {
  return static_cast<size_t>(std::ranges::find(kSearchOrder, kind == Kind::other ? Kind::computer_case : kind) -
                             kSearchOrder.begin());
}

void apply_power_cap(Rig& rig, const Circuit& circuit) {
  rig.power_cap_w.reset();
  if (power_of(rig, circuit).overloads_circuit) rig.power_cap_w = cap_for_circuit(rig, circuit);
}

bool goes_with(const Option& option, int cards, double advised_ram_gb) {
  return option.ram_gb.value_or(INFINITY) >= advised_ram_gb &&
         (cards == 0 || (cards >= option.least_cards && cards <= option.most_cards));
}

bool draws_power(const Option& option) {
  return std::ranges::any_of(option.items, [](const Item& item) { return item->watts > 0.0; });
}

/// Branch and bound over the kinds in kSearchOrder.
class Search {
 public:
  Search(const Space& space, const Conditions& conditions, const Goal& goal)
      : space_(space), conditions_(conditions), goal_(goal) {
    for (const Rule& rule : all_rules())
      rules_.at(depth_of(std::ranges::max(rule.reads, {}, depth_of))).push_back(&rule);
    price_factor_ = ownership_of({}, conditions, 1, 0, 1).total() - ownership_of({}, conditions, 0, 0, 1).total();
    most_price_ = std::min(goal.most_price.value_or(INFINITY), conditions.budget.value_or(INFINITY));
    for (const Option& option : space[Kind::psu])
      best_efficiency_ = std::max(best_efficiency_, best_efficiency_of(option));
  }

  std::optional<Candidate> run() {
    // The most promising cards go first, so that their build rules the others out early.
    std::vector<std::pair<double, State>> starts;
    for (const Option& option : space_[Kind::gpu]) {
      State state{.price = option.price, .deferred = option.deferred};
      state.rig[Kind::gpu] = option.items;
      if (!is_promising(state, 1)) continue;
      state.answer = judge(state.rig, 0);
      if (state.answer == Answer::fail || !tighten_bounds(state, 0)) continue;
      starts.emplace_back(
          -score_of(state.most_throughput, state.price + state.least_from.at(1), state.least_running_cost), state);
    }
    std::ranges::stable_sort(starts, {}, [](const auto& start) { return start.first; });
    for (const auto& start : starts) {
      if (is_promising(start.second, 1)) sgd_step(1, start.second);
    }
    return best_;
  }

 private:
  struct State {
    Rig rig;
    Answer answer = Answer::pass;
    double price = 0;
    double deferred = 0;
    /// Bounds on any build that starts like this one.
    double most_throughput = INFINITY;
    double least_running_cost = 0;
    /// These follow from the cards alone.
    int cards = 0;
    double advised_ram_gb = 0;
    Parallel parallel = Parallel::data;
    /// The least that the kinds from each depth on can cost.
    std::array<double, kDepths + 1> least_from{};
  };

  void find_least_prices(State& state) const {
    for (size_t depth = kDepths - 1; depth > 0; --depth) {
      const std::vector<Option>& options = space_[kSearchOrder.at(depth)];
      const auto cheapest = std::ranges::find_if(
          options, [&state](const Option& option) { return goes_with(option, state.cards, state.advised_ram_gb); });
      state.least_from.at(depth) =
          (cheapest == options.end() ? INFINITY : cheapest->price) + state.least_from.at(depth + 1);
    }
  }

  double best_efficiency_of(const Option& option) const {
    double best = option.items.empty() ? tier_efficiency(Tier::gold, conditions_.circuit, 0.5) : 0;
    for (const Item& unit : option.items)
      best = std::max(
          best, unit->efficiency.value_or(tier_efficiency(unit->tier.value_or(Tier::gold), conditions_.circuit, 0.5)));
    return best;
  }

  Answer ranked(Answer answer) const { return answer <= goal_.tolerated ? Answer::pass : answer; }

  double value_of(double throughput, double price, double running_cost) const {
    return throughput / std::max(price * price_factor_ + running_cost, 1e-9);
  }

  double score_of(double throughput, double price, double running_cost) const {
    return goal_.cheapest ? -price : value_of(throughput, price, running_cost);
  }

  bool beats_best(Answer answer, double score) const {
    if (!best_) return true;
    return ranked(answer) != ranked(best_->answer) ? ranked(answer) < ranked(best_->answer) : score > best_->score;
  }

  /// Whether some way of choosing the kinds from `depth` on could beat the best so far.
  bool is_promising(const State& state, size_t depth) const {
    const double price = state.price + state.least_from.at(depth);
    if (price - state.deferred > most_price_ + 1e-6 || state.most_throughput < goal_.least_throughput.value_or(0))
      return false;
    return beats_best(state.answer, score_of(state.most_throughput, price, state.least_running_cost));
  }

  /// A card of unknown speed is the only choice of card, so any constant will do for it.
  double throughput_of(const State& state, const Setup& setup) const {
    return setup.rates ? predict(conditions_.work, setup, state.parallel).throughput() : 1;
  }

  double running_cost(const Rig& rig, double wall_w, double idle_efficiency) const {
    return ownership_of(rig, conditions_, 0, wall_w, idle_efficiency).total();
  }

  /// Later parts only add watts and limits, so the load so far on the best PSU bounds both speed and energy.
  /// Returns false if no cap can fit the circuit.
  bool tighten_bounds(State& state, size_t depth) const {
    Rig rig = state.rig;
    const int cards = rig.count(Kind::gpu);
    const Power power = power_of(rig, conditions_.circuit);
    const double limit = conditions_.circuit.continuous_w();
    const double for_cards = limit * best_efficiency_ - power.cpu - power.rest;
    rig.power_cap_w = least_cap(rig);
    if (power_of(rig, conditions_.circuit).gpus > for_cards + 1e-6) return false;
    // Among mixed cards the weak ones leave more than an equal share to the others.
    rig.power_cap_w = rig[Kind::gpu].size() == 1 ? std::optional(for_cards / cards) : std::nullopt;
    Setup setup = setup_of(rig, conditions_);
    if (depth < depth_of(Kind::motherboard)) setup.slowdown = 0;
    if (depth == depth_of(Kind::gpu)) {
      state.cards = cards;
      state.advised_ram_gb = ram_advice(rig, conditions_).recommended_gb;
      state.parallel = fit_of(conditions_.work, setup).parallel;
      find_least_prices(state);
    }
    state.most_throughput = throughput_of(state, setup);
    // A capped build ends within a watt a card, through the worst PSU, of one circuit's limit.
    const double when_capped = limit / conditions_.circuit.count - 4.0 * cards;
    state.least_running_cost =
        running_cost(rig, std::min(power.load / best_efficiency_, when_capped), best_efficiency_);
    return true;
  }

  /// The worst answer of the rules that can now be applied.
  Answer judge(const Rig& rig, size_t depth) const {
    Verdict verdict(false);
    for (const Item& item : rig[kSearchOrder.at(depth)]) {
      if (item->unverified) verdict.answer = Answer::unknown;
    }
    for (const Rule* rule : rules_.at(depth)) {
      if (verdict.answer != Answer::fail) rule->judge(rig, conditions_, verdict);
    }
    return verdict.answer;
  }

  void finish(const State& state) {
    const Rig& rig = state.rig;
    const double throughput = throughput_of(state, setup_of(rig, conditions_));
    const double running =
        running_cost(rig, power_of(rig, conditions_.circuit).wall, efficiency_of(rig, conditions_.circuit, 0));
    const double score = score_of(throughput, state.price, running);
    if (throughput >= goal_.least_throughput.value_or(0) && beats_best(state.answer, score)) {
      best_ = Candidate{
          rig,  state.answer, state.price - state.deferred, throughput, value_of(throughput, state.price, running),
          score};
    }
  }

  void sgd_step(size_t depth, const State& before) {
    if (depth == kDepths) return finish(before);
    const Kind kind = kSearchOrder.at(depth);
    // No later rule looks at these but for their watts, so a dearer one is of use only if it gets a better answer.
    const bool self_contained = kind == Kind::ram || kind == Kind::cooler || kind == Kind::storage;
    Answer to_beat = Answer::fail;
    for (const Option& option : space_[kind]) {
      State state = before;
      state.price += option.price;
      state.deferred += option.deferred;
      if (!is_promising(state, depth + 1)) break;
      if (!goes_with(option, state.cards, state.advised_ram_gb)) continue;
      state.rig[kind] = option.items;
      if (kind == Kind::computer_case) state.rig[Kind::other] = option.extras;
      if (kind == Kind::motherboard) state.rig.free_slots_between = best_gap(state.rig);
      if (kind == Kind::psu) apply_power_cap(state.rig, conditions_.circuit);
      state.answer = std::max(state.answer, judge(state.rig, depth));
      if (ranked(state.answer) >= to_beat) continue;
      if (self_contained && !draws_power(option)) to_beat = ranked(state.answer);
      const bool moves_bounds = kind == Kind::motherboard || kind == Kind::cpu;
      if ((!moves_bounds || tighten_bounds(state, depth)) && is_promising(state, depth + 1)) sgd_step(depth + 1, state);
      if (to_beat == ranked(before.answer)) break;
    }
  }

  const Space& space_;
  const Conditions& conditions_;
  const Goal& goal_;
  std::array<std::vector<const Rule*>, kDepths> rules_;

  /// What a unit of the price comes to with tax, upkeep and resale.
  double price_factor_ = 1;
  double most_price_ = 0;
  double best_efficiency_ = 0;
  std::optional<Candidate> best_;
};

}  // namespace

Option make_option(std::vector<Item> items, std::vector<Item> extras) {
  Option option{std::move(items), std::move(extras)};
  for (const auto* list : {&option.items, &option.extras}) {
    for (const Item& item : *list) option.price += item->owned ? 0 : item->unit_price.value_or(0) * item.count;
  }
  return option;
}

std::optional<Candidate> search(const Space& space, const Conditions& conditions, const Goal& goal) {
  return Search(space, conditions, goal).run();
}

bool suits(const Option& option, const Rig& rig, const Conditions& conditions) {
  return goes_with(option, rig.count(Kind::gpu), ram_advice(rig, conditions).recommended_gb);
}

void complete_rig(Rig& rig, const Conditions& conditions) {
  rig.free_slots_between = best_gap(rig);
  apply_power_cap(rig, conditions.circuit);
}

Build build_of(const Rig& rig) {
  Build build{.free_slots_between = rig.free_slots_between};
  for (const Items items : rig.by_kind) {
    for (const Item& item : items) {
      Part& part = build.parts.emplace_back(*item.part);
      part.count = item.count;
      if (part.kind == Kind::gpu && rig.power_cap_w && *rig.power_cap_w < card_watts(part, std::nullopt))
        part.power_cap_w = rig.power_cap_w;
    }
  }
  return build;
}

}  // namespace planner
