#include "planner/search/infeasible.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "planner/search/design.h"
#include "planner/search/evaluate.h"
#include "planner/search/variants.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using reports::Finding;
using reports::Severity;

/// One change to what was asked.
struct Relaxation {
  std::string code;
  std::string binds;
  std::string change;
  Wishes wishes;
  Conditions conditions;
  /// The kind of part that it gives up, if any.
  std::optional<Kind> freed;
};

/// From the smallest change to the largest.
std::vector<Relaxation> relaxations(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog,
                                    bool ram_binds) {
  std::vector<Relaxation> all;
  const auto add = [&](const char* code, const std::string& binds, const std::string& change) -> Relaxation& {
    return all.emplace_back(Relaxation{code, binds, change, wishes, conditions});
  };
  const Circuit& circuit = conditions.circuit;
  std::vector<Circuit> stronger{
      {circuit.volts, 20}, {circuit.volts, circuit.amps, 2}, {240, 20}, {240, 30}, {240, 20, 2}};
  if (circuit.volts >= 220 && circuit.volts <= 230)
    stronger = {{circuit.volts, 16}, {circuit.volts, 16, 2}, {circuit.volts, 16, 3}};
  for (const Circuit& other : stronger) {
    if (other.continuous_w() > circuit.continuous_w())
      add("circuit_overload", "the " + circuit.name() + " circuit", "--circuit " + other.name()).conditions.circuit =
          other;
  }
  if (conditions.ram_gb) add("ram_too_large", "the RAM size", "no --ram").conditions.ram_gb.reset();
  std::set<double, std::greater<>> smaller;
  for (const Part& part : catalog.parts) {
    if (part.kind == Kind::gpu && part.unit_price && part.gb && part.gb < conditions.min_vram_gb)
      smaller.insert(*part.gb);
  }
  for (const double gb : smaller)
    add("vram_insufficient", "the GPU memory asked for", fmt::format("--min-vram {:g}G", gb)).conditions.min_vram_gb =
        gb;

  for (int more = std::max(wishes.gpus, wishes.most_gpus) + 1; more + wishes.later_gpus <= kMaxCards; ++more)
    add("vram_insufficient", "the GPU memory", fmt::format("--gpus {}", more)).wishes.gpus = more;
  for (const Variant& lighter : lighter_variants(conditions.work))
    add(ram_binds ? "ram_too_small" : "vram_insufficient", ram_binds ? "the host RAM for --offload" : "the GPU memory",
        lighter.flags)
        .conditions.work = lighter.work;
  for (size_t i = 0; i < wishes.fixed.size(); ++i) {
    const Part& part = wishes.fixed[i];
    if (part.kind == Kind::other || part.kind == Kind::storage) continue;
    std::vector<Part>& fixed =
        add("part_unsuitable", "the " + title_of(part.kind), "another " + title_of(part.kind)).wishes.fixed;
    fixed.erase(fixed.begin() + static_cast<ptrdiff_t>(i));
    all.back().freed = part.kind;
  }
  if (wishes.later_gpus > 0)
    add("slots_insufficient", "the room for later cards", "no --room-for").wishes.later_gpus = 0;
  for (int fewer = wishes.gpus - 1; fewer > 0; --fewer)
    add("too_many_gpus", "the number of cards", fmt::format("--gpus {}", fewer)).wishes.gpus = fewer;
  if (wishes.chip != nullptr) {
    add("part_unsuitable", "the GPU", "another GPU").wishes.chip = nullptr;
    all.back().freed = Kind::gpu;
  }
  return all;
}

constexpr Goal kCheapestFeasible{.cheapest = true, .tolerated = Answer::warn};

bool is_feasible(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  return search(Choices(wishes, catalog).space, conditions, kCheapestFeasible).has_value();
}

std::string ways_within_budget(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  std::string ways;
  Wishes other = wishes;
  other.allow_used = true;
  if (!wishes.allow_used && is_feasible(other, conditions, catalog)) ways += ", or allow --used";
  for (other = wishes; --other.gpus > 0;) {
    if (is_feasible(other, conditions, catalog)) return ways + fmt::format(", or ask for --gpus {}", other.gpus);
  }
  return ways;
}

/// The best builds within the budget for a lighter form of the work, or from used parts.
void add_compromises(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog, Plan& plan) {
  std::vector<std::string> offered;
  const auto offer = [&](const std::string& flags, const Wishes& asked, const Conditions& changed) {
    if (std::ranges::any_of(offered, [&](const std::string& other) { return set_same_flag(other, flags); })) return;
    const Choices choices(asked, catalog);
    const auto found = search(choices.space, changed, {});
    if (!found) return;
    offered.push_back(flags);
    const Plan other = plan_of(*found, asked, changed, catalog);
    plan.alternatives.push_back(
        {"within budget", "with " + flags, other.build, other.total_price, other.estimate.throughput()});
  };
  for (const Variant& lighter : lighter_variants(conditions.work)) {
    Conditions changed = conditions;
    changed.work = lighter.work;
    offer(lighter.flags, wishes, changed);
  }
  Wishes second_hand = wishes;
  second_hand.allow_used = true;
  if (!wishes.allow_used) offer("--used", second_hand, conditions);
}

/// Judges only the cards and the parts that the user fixed, so that the rules show what is wrong with them.
Plan partial_plan(const Choices& choices, const Part* near_card, const Wishes& wishes, const Conditions& conditions,
                  const Catalog& catalog) {
  Rig rig;
  for (const Option& option : choices.space[Kind::gpu]) {
    // Of several numbers of the near card, the last is the largest.
    if (rig[Kind::gpu].empty() || option.items.back().part == near_card) rig[Kind::gpu] = option.items;
  }
  Build build = build_of(rig);
  std::ranges::copy_if(wishes.fixed, std::back_inserter(build.parts),
                       [](const Part& part) { return part.kind != Kind::gpu; });
  Plan plan = evaluate(build, conditions, catalog);
  // Half a machine has no break-even, and its missing parts are no news.
  std::erase_if(plan.findings,
                [](const Finding& finding) { return finding.code == "unknown" || finding.code == "over_budget"; });
  plan.cost.withhold_verdict();
  return plan;
}

std::string describe_change(const Relaxation& relaxed, const Candidate& found) {
  std::string text = relaxed.change;
  if (relaxed.freed)
    text += fmt::format(", such as {} x {}", found.rig[*relaxed.freed].back().count,
                        found.rig[*relaxed.freed].back()->name);
  if (found.rig.power_cap_w) text += fmt::format(", with each card capped at {:.0f} W", *found.rig.power_cap_w);
  return text;
}

/// Ways out that change the question more than the answer.
std::string other_ways(const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  if (std::ranges::any_of(wishes.fixed, &Part::owned))
    return " To let gpuplan replace parts that you own, use --add-gpus.";
  for (const reports::GpuSpec& spec : reports::gpu_specs()) {
    Wishes other = wishes;
    other.chip = &spec;
    const bool frugal_version =
        wishes.chip != nullptr && spec.name.starts_with(wishes.chip->name + " ") && spec.tdp_w < wishes.chip->tdp_w;
    if (frugal_version && is_feasible(other, conditions, catalog))
      return fmt::format(" Or choose the {}, which draws {:.0f} W.", spec.name, spec.tdp_w);
  }
  return "";
}

/// Puts what binds first, in one finding with what the rules say of it.
void lead_with(Plan& plan, const std::string& code, const std::string& message, const std::string& remedy) {
  Finding lead{code, Severity::error, std::nullopt, message, remedy};
  if (const auto same = std::ranges::find(plan.findings, code, &Finding::code); same != plan.findings.end()) {
    lead.message += " " + same->message;
    plan.findings.erase(same);
  }
  plan.findings.insert(plan.findings.begin(), lead);
}

}  // namespace

Plan nearest_plan(const Choices& choices, const Wishes& wishes, const Conditions& conditions, const Catalog& catalog) {
  const Conditions unlimited = with_budget(conditions, std::nullopt);
  if (const auto cheapest = conditions.budget ? search(choices.space, unlimited, kCheapestFeasible) : std::nullopt) {
    Plan plan = plan_of(*cheapest, wishes, conditions, catalog);
    lead_with(plan, "over_budget", "The budget binds: this is the cheapest feasible build.",
              fmt::format("Raise --budget to {:.0f}{}. --used, --ram and --bulk 0 also lower the price.",
                          std::ceil(cheapest->price), ways_within_budget(wishes, conditions, catalog)));
    add_compromises(wishes, conditions, catalog, plan);
    return plan;
  }
  const double host_gb = footprint_of(conditions.work, Parallel::sharded, wishes.gpus).host / reports::kGiB;
  const bool ram_binds =
      conditions.work.offload &&
      std::ranges::none_of(choices.space[Kind::ram], [host_gb](const Option& kits) { return kits.ram_gb >= host_gb; });
  for (const Relaxation& relaxed : relaxations(wishes, unlimited, catalog, ram_binds)) {
    const Choices wider(relaxed.wishes, catalog);
    const auto found = search(wider.space, relaxed.conditions, {});
    if (!found) continue;
    // A build for another circuit shows the overload; any other would hide what was asked for.
    Plan plan = relaxed.code == "circuit_overload"
                    ? plan_of(*found, wishes, conditions, catalog)
                    : partial_plan(choices, found->rig[Kind::gpu].back().part, wishes, conditions, catalog);
    const bool dearer = conditions.budget &&
                        !search(wider.space, with_budget(relaxed.conditions, conditions.budget), kCheapestFeasible);
    lead_with(plan, relaxed.code, "No build is feasible: " + relaxed.binds + " binds.",
              fmt::format("The smallest change that lifts it: {}{}.{}", describe_change(relaxed, *found),
                          dearer ? ", and a larger budget" : "", other_ways(wishes, conditions, catalog)));
    return plan;
  }
  const auto& cards = choices.space[Kind::gpu];
  const auto roomiest =
      std::ranges::max_element(cards, {}, [](const Option& option) { return option.items.back()->gb; });
  Plan plan = partial_plan(choices, roomiest == cards.end() ? nullptr : roomiest->items.back().part, wishes, conditions,
                           catalog);
  lead_with(plan, "no_build", "No build is feasible, and no single change makes one so.",
            "Mend the errors that follow, or pin fewer parts." + other_ways(wishes, conditions, catalog));
  return plan;
}

}  // namespace planner
