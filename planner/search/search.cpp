#include "planner/search/search.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "planner/hardware/cooling.h"
#include "planner/hardware/host_memory.h"
#include "planner/hardware/machine_model.h"
#include "planner/hardware/power.h"
#include "planner/hardware/slots.h"
#include "planner/search/host_bounds.h"
#include "planner/search/scoring.h"

namespace planner {
namespace {

constexpr double kAboutAsFast = 0.99;
constexpr size_t kDepths = kSearchOrder.size();
static_assert(kSearchOrder.front() == Kind::gpu);
static_assert(kSearchOrder[3] == Kind::motherboard && kSearchOrder[4] == Kind::cpu && kSearchOrder[5] == Kind::ram);

/// The level of the search tree at which this kind of part is chosen.
size_t depth_of(Kind kind) {
  if (kind == Kind::other) kind = Kind::computer_case;
  return static_cast<size_t>(std::ranges::find(kSearchOrder, kind) - kSearchOrder.begin());
}

/// Later rules read only the watts of RAM, coolers and drives. So once an option draws none, a more expensive one can
/// win only by getting a better answer from the rules, or by being faster RAM for a model that it holds a part of.
bool dominates_costlier_options(Kind kind, const Option& option) {
  if (kind != Kind::ram && kind != Kind::cooler && kind != Kind::storage) return false;
  return std::ranges::none_of(option.items, [](const Item& item) { return item->watts > 0.0; });
}

/// A check only warns of an overload that rests on an estimated draw, but a plan must allow for that estimate.
bool may_overload(const Power& power) { return power.overloads_circuit || power.psu < power.load; }

/// Such a rule places the model's layers, which is slow, so its answers are kept.
bool is_about_ram_size(const Rule& rule) { return rule.depends_on == std::vector{Kind::gpu, Kind::ram}; }

/// Branch and bound over the kinds in kSearchOrder. Parts that are not chosen yet are treated as infinitely fast and as
/// cheap as possible. That gives an upper bound on the score, which is used to prune.
class Search {
 public:
  Search(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal)
      : space_(space), conditions_(conditions), goal_(goal), scoring_(space, conditions, goal) {
    for (const Rule& rule : all_rules()) {
      const Kind last_chosen = std::ranges::max(rule.depends_on, {}, depth_of);
      (is_about_ram_size(rule) ? ram_size_rules_ : rules_.at(depth_of(last_chosen))).push_back(&rule);
    }
    if (scoring_.depends_on_speed() && conditions.workload.is_serving() && conditions.workload.may_use_host_ram())
      hosts_.emplace(space, conditions);
    for (const Option& board : space[Kind::motherboard]) cpu_prices_.push_back(lowest_cpu_price(board, space));
  }

  std::optional<Candidate> run() {
    std::vector<State> roots;
    for (const Option& option : space_[Kind::gpu]) {
      State state{.price = option.price, .deferred_price = option.deferred_price};
      state.hardware[Kind::gpu] = option.items;
      if (!is_promising(state, 1) || !fits_today(state)) continue;
      state.status = check_rules(state.hardware, 0);
      if (state.status != RuleStatus::fail && tighten_bounds(state, 0)) roots.push_back(state);
    }
    // The most promising cards go first, so that their build prunes the others early.
    std::ranges::stable_sort(roots, {}, [this](const State& root) { return -max_score(root, 1); });
    for (const State& root : roots) {
      if (is_promising(root, 1)) explore(1, root);
    }
    return best_;
  }

 private:
  /// What depends only on the choice of cards.
  struct Cards {
    MemoryFit fit;
    /// With no limit from any part but the CPU and the RAM, which are set anew for each question.
    MachineModel machine_model;
    Activity activity;
    /// For each option of RAM, once it has been tried.
    std::vector<std::optional<RuleStatus>> ram_answers;
    /// For each option of CPU. Empty unless the host runs a part of the model.
    std::vector<double> max_speeds;
  };

  /// A partial build: one node of the search tree.
  struct State {
    Hardware hardware;
    RuleStatus status = RuleStatus::pass;
    double price = 0;
    double deferred_price = 0;
    /// Bounds on every build that completes this one.
    double max_speed = INFINITY;
    double min_running_cost = 0;
    /// These depend only on the cards.
    int cards = 0;
    double recommended_ram_gb = 0;
    Cards* root = nullptr;
    /// For each depth, the lowest possible price of the parts chosen at that depth and after.
    std::array<double, kDepths + 1> min_price_from{};
  };

  /// Without the later cards, more of the model may be in RAM, so this also raises the size of that.
  bool fits_today(State& state) const {
    if (space_.later_gpus == 0) return true;
    const std::vector<Item> cards = cards_for_today(state.hardware[Kind::gpu], space_.later_gpus);
    Hardware today;
    today[Kind::gpu] = cards;
    state.recommended_ram_gb = ram_advice(today, conditions_).recommended_gb;
    return memory_fit(today, conditions_.workload).fits != false;
  }

  void find_min_prices(State& state) const {
    const double min_load = scoring_.min_load(state.hardware);
    for (size_t depth = kDepths - 1; depth > 0; --depth) {
      const Kind kind = kSearchOrder.at(depth);
      const std::vector<Option>& options = space_[kind];
      const auto cheapest = std::ranges::find_if(options, [&](const Option& option) {
        if (kind == Kind::psu && is_rated_below(option, min_load)) return false;
        return is_valid_for(option, state.cards, state.recommended_ram_gb);
      });
      const double price = cheapest == options.end() ? INFINITY : cheapest->price;
      state.min_price_from.at(depth) = price + state.min_price_from.at(depth + 1);
    }
  }

  RuleStatus ranked(RuleStatus status) const { return status <= goal_.tolerated ? RuleStatus::pass : status; }

  /// An upper bound on the score, whatever is chosen from `depth` on.
  double max_score(const State& state, size_t depth) const {
    return scoring_.score_of(state.max_speed, state.price + state.min_price_from.at(depth), state.min_running_cost);
  }

  bool beats_best(RuleStatus status, double score) const {
    if (!best_) return true;
    if (ranked(status) != ranked(best_->status)) return ranked(status) < ranked(best_->status);
    return scoring_.improves_on(score, best_->score);
  }

  /// Whether some choice of the kinds from `depth` on could beat the best build so far.
  bool is_promising(const State& state, size_t depth) const {
    const double min_price = state.price + state.min_price_from.at(depth);
    if (std::isinf(min_price) || !scoring_.is_affordable(min_price - state.deferred_price)) return false;
    if (!scoring_.is_fast_enough(state.max_speed)) return false;
    return beats_best(state.status, max_score(state, depth));
  }

  double speed_of(const State& state, const MachineModel& machine_model) const {
    return scoring_.speed_of(machine_model, state.root->fit);
  }

  bool offloads(const State& state) const { return hosts_ && state.root->fit.is_offloaded(); }

  void start_root(const MachineModel& machine_model, State& state) {
    state.cards = state.hardware.count(Kind::gpu);
    state.recommended_ram_gb =
        std::max(state.recommended_ram_gb, ram_advice(state.hardware, conditions_).recommended_gb);
    state.root = &roots_.emplace_back(Cards{fit_of(conditions_.workload, machine_model), machine_model});
    state.root->activity = activity_of(state.hardware, conditions_);
    state.root->ram_answers.resize(space_[Kind::ram].size());
    find_min_prices(state);
  }

  /// The model takes a common desktop's CPU and RAM for those that are not chosen yet, which is no bound.
  double max_speed_on_any_host(const State& state) const {
    Cards& root = *state.root;
    double highest = 0;
    for (size_t cpu = 0; cpu < space_[Kind::cpu].size(); ++cpu) {
      hosts_->assume_cpu(cpu, root.machine_model);
      highest = std::max(highest, root.max_speeds.emplace_back(speed_of(state, root.machine_model)));
    }
    return highest;
  }

  /// Later parts only add load and limits, so the load so far on the most efficient PSU bounds both throughput and
  /// energy cost. Returns false if the cards overload the circuit even at their lowest power cap.
  bool tighten_bounds(State& state, size_t depth) {
    Hardware hardware = state.hardware;
    const int cards = hardware.count(Kind::gpu);
    const Power power = power_of(hardware, conditions_.circuit);
    const double circuit_limit_w = conditions_.circuit.continuous_w();
    const double watts_for_cards = circuit_limit_w * scoring_.best_efficiency() - power.cpu - power.rest;
    hardware.power_cap_w = min_power_cap(hardware);
    const double max_watts = watts_for_cards + 1e-6;
    if (power.gpus > max_watts && power_of(hardware, conditions_.circuit).gpus > max_watts) return false;
    // An equal share is no bound for mixed cards, because the low-power ones leave more for the others.
    hardware.power_cap_w.reset();
    if (hardware[Kind::gpu].size() == 1) hardware.power_cap_w = watts_for_cards / cards;
    MachineModel machine_model = machine_model_of(hardware, conditions_);
    // A lower cap slows the cards, but can also keep them cooler.
    hardware.power_cap_w = scoring_.lowest_cap(hardware);
    if (depth < depth_of(Kind::motherboard)) machine_model.slowdown = 0;
    if (machine_model.slowdown > 0) machine_model.slowdown = cooling_of(hardware, conditions_).likely_slowdown();
    if (depth == depth_of(Kind::gpu)) start_root(machine_model, state);
    const bool host_is_open = offloads(state) && depth == depth_of(Kind::gpu);
    state.max_speed = host_is_open ? max_speed_on_any_host(state) : speed_of(state, machine_model);
    state.min_running_cost = scoring_.min_running_cost(hardware, state.root->activity);
    return true;
  }

  /// The worst answer of the rules whose last part is chosen at this depth.
  RuleStatus check_rules(const Hardware& hardware, size_t depth) const {
    RuleResult rule_result(/*with_messages=*/false);
    for (const Item& item : hardware[kSearchOrder.at(depth)]) {
      if (item->unverified) rule_result.status = RuleStatus::unknown;
    }
    return worst_answer(rules_.at(depth), hardware, rule_result);
  }

  RuleStatus worst_answer(const std::vector<const Rule*>& rules, const Hardware& hardware, RuleResult& result) const {
    for (const Rule* rule : rules) {
      if (result.status != RuleStatus::fail) rule->check(hardware, conditions_, result);
    }
    return result.status;
  }

  RuleStatus check_ram_size(const Option& ram, const State& state) const {
    std::optional<RuleStatus>& answer = state.root->ram_answers.at(index_of(ram, Kind::ram));
    RuleResult rule_result(/*with_messages=*/false);
    if (!answer) answer = worst_answer(ram_size_rules_, state.hardware, rule_result);
    return *answer;
  }

  size_t index_of(const Option& option, Kind kind) const { return static_cast<size_t>(&option - space_[kind].data()); }

  /// For a complete build.
  void keep_if_best(const State& state) {
    const Hardware& hardware = state.hardware;
    const MachineModel machine_model = machine_model_of(hardware, conditions_);
    const double speed = scoring_.speed_of(machine_model, state.root->fit, &hardware);
    const double running = scoring_.running_cost(hardware, state.root->activity);
    const double score = scoring_.score_of(speed, state.price, running);
    if (!scoring_.is_fast_enough(speed) || !beats_best(state.status, score)) return;
    double throughput = 1;
    if (machine_model.rates) throughput = predict(conditions_.workload, machine_model, state.root->fit).throughput();
    best_ = Candidate{.hardware = hardware,
                      .status = state.status,
                      .price = state.price - state.deferred_price,
                      .throughput = throughput,
                      .value = scoring_.value_of(throughput, state.price, running),
                      .score = score};
  }

  /// Adds the option's parts to the build, and checks the rules that can now be checked.
  void install(const Option& option, size_t depth, State& state) const {
    const Kind kind = kSearchOrder.at(depth);
    state.hardware[kind] = option.items;
    if (kind == Kind::computer_case) state.hardware[Kind::other] = option.extras;
    if (kind == Kind::motherboard) state.hardware.free_slots_between = best_gap(state.hardware);
    if (kind == Kind::psu) apply_power_cap(state.hardware, conditions_.circuit);
    state.status = std::max(state.status, check_rules(state.hardware, depth));
    if (kind == Kind::psu && state.status == RuleStatus::warn &&
        may_overload(power_of(state.hardware, conditions_.circuit)))
      state.status = RuleStatus::fail;
    if (kind == Kind::ram && state.status != RuleStatus::fail)
      state.status = std::max(state.status, check_ram_size(option, state));
  }

  static State with_price_of(const Option& option, State state) {
    state.price += option.price;
    state.deferred_price += option.deferred_price;
    return state;
  }

  /// As `explore_by_price`, but each CPU has its own bound on the speed.
  void explore_host_cpus(size_t depth, const State& parent) {
    const Items board = parent.hardware[Kind::motherboard];
    for (const size_t cpu : hosts_->cpus_for(board)) {
      const Option& option = space_[Kind::cpu][cpu];
      State state = with_price_of(option, parent);
      if (!is_promising(state, depth + 1)) break;
      state.max_speed = state.root->max_speeds.at(cpu);
      if (!is_promising(state, depth + 1) || !is_valid_for(option, state.cards, state.recommended_ram_gb)) continue;
      const std::vector<HostBounds::Ram>& rams = hosts_->ram_for(board, cpu, state.recommended_ram_gb);
      if (rams.empty() || !is_promising(with_price_of(*rams.front().option, state), depth + 2)) continue;
      install(option, depth, state);
      if (state.status != RuleStatus::fail) explore_host_ram(rams, depth + 1, state);
    }
  }

  /// As `explore_by_price`, but costlier RAM can also win by being faster.
  void explore_host_ram(const std::vector<HostBounds::Ram>& rams, size_t depth, const State& parent) {
    double rate_to_beat = 0;
    for (const auto& [option, rate] : rams) {
      if (rate <= rate_to_beat || !is_valid_for(*option, parent.cards, parent.recommended_ram_gb)) continue;
      State state = with_price_of(*option, parent);
      if (!is_promising(state, depth + 1)) break;
      install(*option, depth, state);
      if (state.status == RuleStatus::fail) continue;
      if (dominates_costlier_options(Kind::ram, *option) && ranked(state.status) == ranked(parent.status))
        rate_to_beat = rate;
      if (may_win_with_ram(state, depth)) explore(depth + 1, state);
    }
  }

  /// The cards' own model is at hand, so it is asked before a new one is made.
  bool may_win_with_ram(State& state, size_t depth) {
    MachineModel& machine_model = state.root->machine_model;
    machine_model.host.cores = state.hardware.total(Kind::cpu, &Part::cores);
    machine_model.ram = host_memory_of(state.hardware, conditions_);
    state.max_speed = speed_of(state, machine_model);
    return is_promising(state, depth + 1) && tighten_bounds(state, depth) && is_promising(state, depth + 1);
  }

  /// Most boards have too few slots, or take only costly CPUs. That is quicker to see than to lay out the cards.
  bool may_win_with_board(const Option& board, State& state) const {
    constexpr size_t kCpuDepth = 4;
    state.hardware[Kind::motherboard] = board.items;
    if (has_too_few_slots(state.hardware)) return false;
    state.min_price_from[kCpuDepth] =
        cpu_prices_.at(index_of(board, Kind::motherboard)) + state.min_price_from[kCpuDepth + 1];
    return is_promising(state, kCpuDepth);
  }

  /// Tries each option for the kind at `depth`, cheapest first.
  void explore(size_t depth, const State& parent) {
    if (depth == kDepths) return keep_if_best(parent);
    if (depth == depth_of(Kind::cpu) && offloads(parent)) return explore_host_cpus(depth, parent);
    explore_by_price(depth, parent);
  }

  /// For a kind whose options differ, before the rules are asked, only in their price.
  void explore_by_price(size_t depth, const State& parent) {
    const Kind kind = kSearchOrder.at(depth);
    RuleStatus answer_to_beat = RuleStatus::fail;
    const double min_load = kind == Kind::psu ? scoring_.min_load(parent.hardware) : 0;
    for (const Option& option : space_[kind]) {
      if (!is_valid_for(option, parent.cards, parent.recommended_ram_gb) || is_rated_below(option, min_load)) continue;
      if (kind == Kind::cpu && !may_fit_socket(option.items, parent.hardware[Kind::motherboard])) continue;
      State state = with_price_of(option, parent);
      if (!is_promising(state, depth + 1)) break;
      if (kind == Kind::motherboard && !may_win_with_board(option, state)) continue;
      install(option, depth, state);
      if (ranked(state.status) >= answer_to_beat) continue;
      if (dominates_costlier_options(kind, option)) answer_to_beat = ranked(state.status);
      explore_unless_pruned(depth, state);
      // Adding a part never improves the answer, so no later option can beat this one.
      if (answer_to_beat == ranked(parent.status)) break;
    }
  }

  /// Continues below a state whose part at `depth` has just been installed.
  void explore_unless_pruned(size_t depth, State& state) {
    const Kind kind = kSearchOrder.at(depth);
    // With a part of the model on the host, there is no bound to tighten until the RAM is chosen.
    const bool changes_bounds = (kind == Kind::motherboard || kind == Kind::cpu) && !offloads(state);
    if (changes_bounds && !(is_promising(state, depth + 1) && tighten_bounds(state, depth))) return;
    if (is_promising(state, depth + 1)) explore(depth + 1, state);
  }

  const SearchSpace& space_;
  const OperatingConditions& conditions_;
  const Goal& goal_;
  Scoring scoring_;
  /// By the depth at which all the parts that they read have been chosen.
  std::array<std::vector<const Rule*>, kDepths> rules_;
  std::vector<const Rule*> ram_size_rules_;
  /// Set if the workload may keep a part of its model in host RAM, and its speed matters to the goal.
  std::optional<HostBounds> hosts_;

  /// For each option of motherboard, the price of the cheapest CPU for its socket.
  std::vector<double> cpu_prices_;
  std::deque<Cards> roots_;
  std::optional<Candidate> best_;
};

}  // namespace

std::optional<Candidate> search(const SearchSpace& space, const OperatingConditions& conditions, const Goal& goal) {
  auto best = Search(space, conditions, goal).run();
  if (!best || goal.objective != Objective::speed) return best;
  Goal about_as_fast = goal;
  about_as_fast.objective = Objective::value;
  about_as_fast.min_throughput = std::max(best->throughput * kAboutAsFast, goal.min_throughput.value_or(0));
  return Search(space, conditions, about_as_fast).run();
}

std::optional<Candidate> search_nearest(const SearchSpace& space, const OperatingConditions& conditions) {
  Goal goal{.objective = Objective::attainment, .tolerated = RuleStatus::warn, .min_attainment = 0};
  const auto nearest = search(space, conditions, goal);
  if (!nearest) return std::nullopt;
  goal = goal_for(Objective::price);
  goal.min_attainment = nearest->score * kAboutAsFast;
  return search(space, conditions, goal);
}

}  // namespace planner
