#include "reports/diagnosis/acceptance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "reports/diagnosis/rules.h"
#include "reports/support/text.h"
#include "reports/support/thresholds.h"
#include "reports/support/units.h"

namespace reports {
namespace {

// The kernel and the firmware keep some RAM, and ECC and the driver some of a card's memory.
constexpr double kMinRamShare = 0.9;
constexpr double kMinVramShare = 0.8;
constexpr double kWattsTolerance = 0.05;

bool is_model(const Card& card, const OrderedCards& wanted) {
  const Gpu& gpu = card.gpu;
  if (!gpu.name || gpu.mig == true) return false;
  const bool same =
      wanted.spec != nullptr ? identify_gpu(*gpu.name) == wanted.spec : match_name(wanted.name, {{*gpu.name}}).exact;
  const double gb = wanted.gb.value_or(wanted.spec != nullptr ? wanted.spec->vram_gb : 0);
  return same &&
         (gpu.memory_bytes <= 0 || static_cast<double>(gpu.memory_bytes.value_or(0)) >= kMinVramShare * gb * kGiB);
}

std::string describe(const Card& card) {
  return card.model() + (card.gpu.memory_bytes ? " with " + format_bytes(*card.gpu.memory_bytes) : "");
}

class Inspection {
 public:
  Inspection(const Order& order, const Report& report, Delivery& delivery)
      : order_(order), report_(report), cards_(cards_of(report)), delivery_(delivery) {}

  void run() {
    check_cards();
    for (const auto& [card, wanted] : matched_) {
      check_link(*card);
      check_power(*card, *wanted);
    }
    check_host();
    if (order_.speed) check_speed(*order_.speed);
  }

 private:
  void add(Finding finding) { delivery_.findings.push_back(std::move(finding)); }

  void add_line(const std::string& item, const std::string& ordered, const std::optional<std::string>& found,
                bool met) {
    delivery_.lines.push_back(
        {item, ordered, found.value_or("not in the report"), found ? std::optional(met) : std::nullopt});
  }

  void check_cards() {
    std::vector<const Card*> spare;
    for (const Card& card : cards_) {
      if (card.gpu.name) spare.push_back(&card);
    }
    const size_t named = spare.size();
    std::vector<const OrderedCards*> lacking;
    for (const OrderedCards& wanted : order_.cards) {
      int found = 0;
      for (auto card = spare.begin(); card != spare.end();) {
        const bool takes = found < wanted.count && is_model(**card, wanted);
        if (takes) matched_.emplace_back(*card, &wanted);
        found += takes ? 1 : 0;
        card = takes ? spare.erase(card) : card + 1;
      }
      lacking.insert(lacking.end(), static_cast<size_t>(wanted.count - found), &wanted);
      add_line("Cards", fmt::format("{}x {}", wanted.count, wanted.name),
               can_count() ? std::optional(std::to_string(found)) : std::nullopt, found == wanted.count);
    }
    for (size_t i = 0; i < spare.size(); ++i) {
      const std::string& id = spare[i]->gpu.id;
      if (i >= lacking.size()) {
        add({"gpu_extra", Severity::note, id,
             fmt::format("{} ({}) is beyond what {} names.", id, describe(*spare[i]), order_.origin), ""});
        continue;
      }
      add({"gpu_mismatch", Severity::error, id,
           fmt::format("{} is {}, where {} names {}.", id, describe(*spare[i]), order_.origin, lacking[i]->name),
           "Ask the seller or the host for the card that was agreed."});
    }
    if (lacking.size() <= spare.size() || !can_count()) return;
    const size_t ordered = matched_.size() + lacking.size();
    add({"gpu_missing", Severity::error, std::nullopt,
         fmt::format("The machine shows {}, where {} names {}.", counted(static_cast<long long>(named), "working GPU"),
                     order_.origin, ordered),
         "See whether `lspci` lists them all. Check each card's power cables and seating, and Above 4G Decoding in the "
         "firmware.",
         report_.machine.cards_on_bus.size() > named ? "The PCI bus has more cards than the driver lists."
                                                     : "A card is absent, has no power or has lost its contact.",
         "", static_cast<double>(named), static_cast<double>(ordered), "GPUs"});
  }

  /// Without a driver, or from a log that names no card, the cards are unknown and not missing.
  bool can_count() const {
    const auto is_driver = [](const Finding& finding) { return finding.code.starts_with("driver_"); };
    const bool unnamed = !cards_.empty() && report_.mode == "import" &&
                         std::ranges::none_of(cards_, [](const Card& card) { return card.gpu.name.has_value(); });
    return !unnamed && (!cards_.empty() || std::ranges::none_of(report_.findings, is_driver));
  }

  void check_link(const Card& card) {
    if (!order_.lanes || card.is_integrated()) return;
    const Gpu& gpu = card.gpu;
    const int lanes = std::min(*order_.lanes, card.spec != nullptr ? card.spec->pcie_width : *order_.lanes);
    const auto& width = gpu.pcie.width;
    add_line(gpu.id + " link", fmt::format("x{}", lanes),
             width ? std::optional(fmt::format("x{}", *width)) : std::nullopt, width >= lanes);
    // A link that is narrower than its own slot has its finding already.
    if (!width || *width >= lanes || (width < gpu.pcie.slot_width && width < gpu.pcie.max_width)) return;
    add({"pcie_narrow", Severity::warning, gpu.id,
         fmt::format("{} runs at x{}, where the plan gives it x{}.", gpu.id, *width, lanes),
         "Put it in the slot that the plan's layout shows, and reseat it.",
         "It sits in another slot, or the board is not the planned one.", "", *width, lanes, "lanes"});
  }

  void check_power(const Card& card, const OrderedCards& wanted) {
    const Gpu& gpu = card.gpu;
    const double limit = gpu.power_limit_w.value_or(0);
    // Partner cards differ in their default, so only a limit below the card's own counts against it.
    const double planned =
        wanted.power_cap_w.value_or(std::min(wanted.watts.value_or(INFINITY), limit / card.power_share()));
    const bool low = limit > 0 && limit < planned * (1 - kWattsTolerance);
    const bool high = wanted.power_cap_w && limit > planned * (1 + kWattsTolerance / 2);
    add_line(gpu.id + " power limit", wanted.power_cap_w ? fmt::format("{:.0f} W", planned) : "not lowered",
             limit > 0 ? std::optional(fmt::format("{:.0f} W", limit)) : std::nullopt, !low && !high);
    const std::string remedy = fmt::format("Run `sudo nvidia-smi -pl {:.0f}` after every boot.", planned);
    if (low) {
      add({"power_limited", Severity::warning, gpu.id,
           fmt::format("{} is limited to {:.0f} W, where {:.0f} W is expected.", gpu.id, limit, planned),
           remedy + " On a rented machine, ask the host.", "Someone lowered the limit.",
           fmt::format("Large matrix products lose up to {}. Generating tokens loses little.",
                       format_percent(1 - limit / planned)),
           limit, planned, "W"});
    }
    if (high) {
      add({"power_cap_missing", Severity::warning, gpu.id,
           fmt::format("{} may draw {:.0f} W, where the plan caps it at {:.0f} W.", gpu.id, limit, planned), remedy,
           "The cap was not set, or a reboot cleared it.", "With all cards busy, the breaker or the PSU may trip.",
           limit, planned, "W"});
    }
  }

  void check_host() {
    const Machine& machine = report_.machine;
    if (order_.ram_gb) {
      const auto bytes = static_cast<double>(machine.memory_bytes.value_or(0));
      const bool met = bytes >= kMinRamShare * *order_.ram_gb * kGiB;
      add_line("RAM", fmt::format("{:g} GB", *order_.ram_gb),
               bytes > 0 ? std::optional(format_size(bytes)) : std::nullopt, met);
      if (bytes > 0 && !met) {
        add({"ram_missing", Severity::error, std::nullopt,
             fmt::format("The machine has {} of RAM, where the plan has {:g} GB.", format_size(bytes), *order_.ram_gb),
             "Reseat the modules, and see whether `sudo dmidecode -t memory` lists them all.",
             "A module is absent or badly seated.", "", bytes, *order_.ram_gb * kGiB, "B"});
      }
    }
    if (!order_.cores) return;
    const auto& cores = machine.cpu.cores;
    add_line("CPU cores", std::to_string(*order_.cores), cores ? std::optional(std::to_string(*cores)) : std::nullopt,
             cores >= order_.cores);
    if (cores && cores < order_.cores) {
      add({"cpu_mismatch", Severity::warning, std::nullopt,
           fmt::format("The machine has {}, where the plan has {}.", counted(*cores, "CPU core"), *order_.cores),
           "Check the CPU's model, and that the firmware has all cores on.", "",
           "Loading data may keep the cards waiting.", *cores, *order_.cores, "cores"});
    }
  }

  /// How many times as long a planned step takes on this card. Nothing without a GEMM or a memory rate.
  static std::optional<double> step_factor(const Card& card, const PlannedSpeed& plan) {
    const auto gemm = half_precision_throughput(card);
    const auto memory = value_of(memory_bandwidth(card));
    if (!gemm && !memory) return std::nullopt;
    const auto more = [](double share, const std::optional<double>& planned, const std::optional<double>& found) {
      return found && planned ? share * (*planned / *found - 1) : 0;
    };
    // A measured GEMM has the power cap in it, and a soak the heat.
    double factor = 1 + more(plan.compute_share, plan.gemm, gemm) + more(plan.memory_share, plan.memory, memory) +
                    more(plan.communication_share, plan.link, value_of(host_to_gpu_copy(card))) -
                    (gemm ? plan.cap_share : 0);
    if (const auto soak = card.soak != nullptr && !card.soak->burst ? summary_of(*card.soak) : std::nullopt)
      factor = (factor - plan.heat_share) / (1 - std::max(soak->slowdown(), 0.0));
    return std::max(factor, 1e-9);
  }

  void check_speed(const PlannedSpeed& plan) {
    std::optional<double> factor;
    std::string slowest;
    double ordered = 0;
    for (const OrderedCards& wanted : order_.cards) ordered += wanted.count;
    for (const auto& match : matched_) {
      if (const auto own = step_factor(*match.first, plan); own > factor)
        std::tie(factor, slowest) = std::pair(own, match.first->gpu.id);
    }
    const double speed = factor ? plan.throughput / *factor * static_cast<double>(matched_.size()) / ordered : 0;
    const auto number = [](double value) { return format_number(value, value < 100 ? 1 : 0); };
    // The model's error is in both figures, so the low end of a wide range would excuse slow cards.
    const double least = std::max(plan.low, plan.throughput * threshold("planned_speed_share"));
    const std::string range = fmt::format("{} to {} {}", number(least), number(plan.high), plan.unit);
    add_line("Speed on " + plan.model, range,
             factor ? std::optional("about " + number(speed) + ", from the measured rates") : std::nullopt,
             speed >= least);
    if (!factor || speed >= least) return;
    add({"slower_than_planned", Severity::warning, std::nullopt,
         fmt::format("At its measured rates the machine runs {} at about {} {}, where the plan calls for {}.",
                     plan.model, number(speed), plan.unit, range),
         "Mend the other findings first. `gpuplan check PLAN --from REPORT` shows where a step's time goes.",
         static_cast<double>(matched_.size()) < ordered ? "Not all planned cards are there."
                                                        : slowest + " is the slowest card, and sets the pace.",
         "", speed, least, plan.unit});
  }

  const Order& order_;
  const Report& report_;
  std::vector<Card> cards_;
  Delivery& delivery_;
  std::vector<std::pair<const Card*, const OrderedCards*>> matched_;
};

}  // namespace

void check_delivery(const Order& order, const Report& report, Delivery& delivery) {
  Inspection(order, report, delivery).run();
  std::vector<std::string> unknown;
  for (const OrderLine& line : delivery.lines) {
    if (!line.met) unknown.push_back(line.item);
  }
  std::erase_if(delivery.findings, [](const Finding& finding) { return finding.code == "not_checked"; });
  if (unknown.empty()) return;
  delivery.findings.push_back({"not_checked", Severity::note, std::nullopt,
                               "The report does not tell: " + join(unknown) + ".",
                               "Run `gpubench all` on the machine."});
}

}  // namespace reports
