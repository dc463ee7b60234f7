#include <fmt/core.h>

#include <algorithm>

#include "planner/cli/commands.h"
#include "planner/cli/money_flags.h"
#include "planner/cli/settings.h"
#include "planner/cli/work_flags.h"
#include "planner/hardware/power.h"
#include "planner/hardware/setup.h"
#include "planner/input/measured.h"
#include "planner/search/advise.h"
#include "reports/model/report_json.h"
#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

constexpr int kMaxEstimatedCards = 64;

void read_link(const std::string& text, const Part& card, Link& link) {
  link.measured_bus.reset();
  std::string name = lower(text);
  std::erase_if(name, [](char c) { return c == ' ' || c == '-'; });
  if (name == "nvlink") {
    if (link.nvlink_rate == 0)
      throw InputError(fmt::format("--link: the catalog has no NVLink rate for the {}. Give a PCIe link.", card.name));
    link.route = Route::nvlink;
    return;
  }
  for (const std::string_view word : {"pcie", "gen", ".0"}) {
    if (const size_t at = name.find(word); at != std::string::npos) name.erase(at, word.size());
  }
  const std::vector<std::string> parts = split(name, 'x');
  const double gen =
      parts.size() == 2 && parts[0].empty() ? link.gen : read_number(parts.empty() ? "" : parts[0]).value_or(0);
  const double lanes = parts.size() == 2 ? read_number(parts[1]).value_or(0) : 0;
  if (std::ranges::count(std::array{1, 2, 3, 4, 5, 6}, gen) == 0 ||
      std::ranges::count(std::array{1, 2, 4, 8, 16}, lanes) == 0)
    throw InputError(
        fmt::format("--link: cannot use {}. Give a slot such as gen4x8 or x4, or nvlink.", in_quotes(text)));
  link = slower_of(link, {static_cast<int>(gen), static_cast<int>(lanes), Route::peer, link.nvlink_rate});
  link.measured_copy_rate.reset();
}

double read_disk_rate(std::string text) {
  if (lower(text).ends_with("/s")) text.resize(text.size() - 2);
  const auto rate = static_cast<double>(parse_bytes(text, "--disk"));
  if (rate < 1e5) throw InputError("--disk: that is under 100 kB/s. Give a rate with its unit, such as 500MB/s.");
  return rate;
}

std::string describe_surroundings(const Work& work, const Setup& setup) {
  std::string text = setup.link.route == Route::nvlink && setup.cards > 1
                         ? "NVLink"
                         : fmt::format("PCIe {}.0 x{}", setup.link.gen, setup.link.lanes);
  if (setup.link.measured_copy_rate)
    text += (setup.cards > 1 ? ", the slowest measured at " : ", measured at ") +
            format_quantity(*setup.link.measured_copy_rate, "B/s");
  text += fmt::format(" (--link); {} (--power-cap); {} lost to heat (--slowdown)",
                      setup.capped ? "a power cap" : "no power cap", format_percent(setup.slowdown, 1));
  if (work.is_serving()) return text;
  return text + fmt::format("; {} (--disk); {} (--cores)",
                            setup.host.disk_rate ? "a disk at " + format_quantity(*setup.host.disk_rate, "B/s")
                                                 : "a disk that keeps up",
                            setup.host.cores ? fmt::format("{:g} cores", *setup.host.cores) : "a CPU that keeps up");
}

/// Applies the flags that describe the machine around the cards.
Setup read_setup(const Arguments& arguments, const MeasuredMachine& machine, Trial& trial) {
  if (const auto text = arguments.get("--power-cap")) {
    trial.card.power_cap_w = parse_watts(*text, "--power-cap");
    if (*trial.card.power_cap_w < std::max(least_cap(trial.card) / 2, 1.0)) {
      throw InputError(fmt::format("--power-cap: the {} does not go that low. Give about {:.0f} W or more.",
                                   trial.card.name, least_cap(trial.card)));
    }
  }
  Setup setup = setup_of(trial.card, trial.card.count, machine.rates);
  setup.host.cores = machine.cores;
  if (const auto& soak = machine.rates; soak && soak->soaked_cards > 0 && setup.cards >= soak->soaked_cards)
    setup.slowdown = setup.least_slowdown = setup.most_slowdown = soak->slowdown;
  if (const auto text = arguments.get("--link")) read_link(*text, trial.card, setup.link);
  if (const auto text = arguments.get("--disk")) setup.host.disk_rate = read_disk_rate(*text);
  if (const auto text = arguments.get("--cores")) setup.host.cores = parse_count(*text, "--cores", 1, 4096);
  if (const auto text = arguments.get("--slowdown"))
    setup.slowdown = setup.least_slowdown = setup.most_slowdown = parse_share(*text, "--slowdown");
  return setup;
}

/// `named` is the card of --gpu, and `path` a report.
Trial try_machine(const Arguments& arguments, Work work, const Catalog& catalog, const std::optional<Part>& named,
                  const std::optional<std::string>& path) {
  Trial trial;
  MeasuredMachine machine;
  if (path) {
    const Report report = read_report(*path);
    machine = read_machine(report, named ? named->spec : nullptr, catalog);
    trial.label = report.machine.label.empty() ? *path : report.machine.label;
    trial.file = *path;
    trial.simulated = report.simulated;
    if (!machine.card && !named)
      throw InputError(*path + ": has no GPU. Give --gpu, or the report of another machine.");
  }
  if (!work.chosen_fabric) work.chosen_fabric = machine.fabric;
  trial.work = work;
  trial.shows_scaling = asks_for_scaling(arguments, work);
  trial.card = machine.card ? *machine.card : *named;
  const auto count = arguments.get("--gpus");
  trial.card.count = count ? parse_count(*count, "--gpus", 1, kMaxEstimatedCards) : std::max(machine.cards, 1);
  if (const std::string conflict = conflict_in(work, work.parallel.value_or(Parallel::data), trial.card.count);
      !conflict.empty())
    throw InputError(conflict);
  const Setup setup = read_setup(arguments, machine, trial);
  trial.estimate = estimate_of(work, setup);
  note_basis(trial.card, machine.rates, trial.estimate);
  trial.findings = advise(work, trial.card, catalog, trial.estimate);
  append(trial.findings, machine.findings);
  if (!setup.rates) {
    trial.findings.push_back({"unknown", Severity::note, std::nullopt,
                              fmt::format("The speed is unknown: the {} is not in the catalog.", trial.card.name),
                              "Give --from a report with its GEMM and memory rates."});
  }
  const std::array cards{Item{&trial.card, trial.card.count}};
  Rig rig;
  rig[Kind::gpu] = cards;
  trial.ram = ram_advice(rig, {.work = work});
  trial.assumptions = machine.assumptions;
  if (setup.rates) trial.assumptions.push_back(describe_surroundings(work, setup));
  sort_by_severity(trial.findings);
  return trial;
}

}  // namespace

Exit run_estimate(const Arguments& arguments) {
  const Output output = output_of(arguments);
  const std::vector<std::string> reports = arguments.all("--from");
  if (reports.empty() && !arguments.has("--gpu"))
    throw InputError("estimate needs a card. Give --gpu NAME or --from REPORT.");
  const Work work = read_work(arguments);
  // Imported parts take long to read, and matter only to a card that the built-in catalog lacks.
  Catalog catalog = built_in_catalog(currency_of(arguments));
  if (const auto name = arguments.get("--gpu"); name && !catalog.find(Kind::gpu, *name, "--gpu").part)
    catalog = load_catalog(*catalog.currency);
  const std::optional<Part> named = named_card(arguments, catalog);
  std::vector<Trial> trials;
  if (reports.empty()) trials.push_back(try_machine(arguments, work, catalog, named, std::nullopt));
  for (const std::string& path : reports) trials.push_back(try_machine(arguments, work, catalog, named, path));
  std::vector<std::string> assumptions = describe_work(work);
  if (catalog.currency != &us_dollar())
    assumptions.push_back("Prices are converted at " + describe_rate(*catalog.currency));
  emit(estimate_view(work, trials, *catalog.currency, assumptions), output);
  return exit_status(findings_of(trials), arguments.has("--strict"));
}

Command estimate_command() {
  std::vector<Flag> flags{{"--gpu", "NAME", "A chip, such as 4090, or a card of the catalog"},
                          {"--gpus", "N", "How many, from 1 to 64 (default: 1, or as many as the report has)"},
                          {"--from", "REPORT", "Use a measured machine. Give it again to compare machines", true},
                          {"--link", "LINK", "The slot, such as gen4x8, or nvlink (default: all the card's lanes)"},
                          {"--power-cap", "W", "A limit on each card"},
                          {"--slowdown", "SHARE", "The speed that heat takes (default: none)"},
                          {"--disk", "RATE", "What the disk reads, such as 500MB/s (default: enough)"},
                          {"--cores", "N", "CPU cores for preprocessing (default: enough)"},
                          {"--currency", "CODE", "For the prices of changes (default: USD)"},
                          {"--exchange-rate", "CODE=RATE", "What one US dollar buys, such as EUR=0.92", true}};
  append(flags, work_flags());
  return {"estimate",
          "Whether a workload fits on given cards, and how fast it runs",
          "  gpuplan estimate --gpu 4090 --model llama-3-8b --task qlora --context 4k\n"
          "  gpuplan estimate --gpu 3090 --gpus 2 --model llama-3-70b --precision q4_k_m\n"
          "  gpuplan estimate --from old.json --from new.json --model ./config.json --task lora\n\n"
          "Exit status: 0 it fits, 1 it does not, 2 bad input.",
          flags,
          "",
          run_estimate};
}

}  // namespace planner
