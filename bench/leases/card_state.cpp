#include "bench/leases/card_state.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "bench/system/driver.h"
#include "bench/system/pci.h"
#include "bench/system/stopwatch.h"

namespace bench::leases {
namespace {

constexpr double kSampleSeconds = 0.05;
constexpr unsigned kDriverSeconds = 60;
// NVML gives the load of its last period, which lasts up to a second.
constexpr double kLoadPeriodSeconds = 1;
constexpr double kRecheckSeconds = 0.4;

void mark_unusable(CardState& card, int nvml_result) {
  card.error = nvml_result;
  card.unusable = card_problem_of(card.gpu.id, nvml_result).reason;
  card.use = {};
}

bool can_be_read(const CardState& card) { return card.handle != nullptr && !card.error; }

/// The peak VRAM use and the mean load.
GpuUse combined(const std::vector<GpuUse>& samples) {
  GpuUse use = *std::ranges::max_element(samples, {}, &GpuUse::memory_bytes);
  double load = 0;
  for (const GpuUse& sample : samples) {
    load += sample.utilization_percent.value_or(0) / static_cast<double>(samples.size());
    use.compute_processes = std::max(use.compute_processes, sample.compute_processes);
  }
  if (use.utilization_percent) use.utilization_percent = std::lround(load);
  return use;
}

void watch_use(const Nvml& nvml, const std::vector<CardState*>& cards, double seconds) {
  const DriverDeadline deadline(seconds);
  std::vector<std::vector<GpuUse>> samples(cards.size());
  for (const Stopwatch watch;;) {
    for (size_t i = 0; i < cards.size(); ++i) samples[i].push_back(nvml.use(cards[i]->handle));
    const double left = seconds - watch.seconds();
    if (left <= 0) break;
    sleep_seconds(std::min(left, kSampleSeconds));
  }
  for (size_t i = 0; i < cards.size(); ++i) {
    cards[i]->use = combined(samples[i]);
    if (const auto result = nvml.fatal_error(cards[i]->handle)) mark_unusable(*cards[i], *result);
  }
}

template <class Test>
std::vector<CardState*> cards_where(std::vector<CardState>& cards, Test wanted) {
  std::vector<CardState*> found;
  for (CardState& card : cards) {
    if (wanted(card)) found.push_back(&card);
  }
  return found;
}

bool is_busy_by_load_alone(const CardState& card) {
  GpuUse unloaded = card.use;
  unloaded.utilization_percent.reset();
  return !why_busy(card.use).empty() && why_busy(unloaded).empty();
}

/// The width of the narrowest PCIe link between the card and the CPU.
int lanes_of(const Nvml& nvml, const CardState& card) {
  static std::map<std::string, int> known;
  const auto [place, added] = known.try_emplace(card.uuid(), 16);
  if (!added) return place->second;
  reports::PcieLink link;
  nvml.read_link(card.handle, link);
  int lanes = std::min(link.width.value_or(16), 16);
  for (const reports::PcieHop& hop : pcie_path(card.gpu.pci_address.value_or("none"), /*under_load=*/true))
    lanes = std::min(lanes, hop.width.value_or(16));
  place->second = lanes;
  return lanes;
}

CardState read_card(const Nvml& nvml, unsigned index) {
  int result = nvml::kSuccess;
  CardState card{.handle = nvml.by_index(index, result)};
  std::optional<int> error = result;
  if (card.handle != nullptr) {
    card.gpu = nvml.identify(card.handle);
    error = nvml.fatal_error(card.handle);
  }
  card.gpu.id = fmt::format("gpu{}", index);
  if (error) {
    mark_unusable(card, *error);
  } else if (!card.gpu.uuid) {
    mark_unusable(card, nvml::kGpuLost);
  } else if (nvml.is_prohibited(card.handle)) {
    card.unusable = "its compute mode is prohibited";
  }
  return card;
}

void append_slices(const Nvml& nvml, const CardState& card, std::vector<CardState>& cards) {
  for (const MigSlice& found : nvml.slices(card.handle)) {
    CardState slice{.gpu = nvml.identify(found.device),
                    .handle = found.device,
                    .parent_uuid = card.uuid(),
                    .instances = found.instances};
    slice.gpu.id = card.gpu.id;
    slice.gpu.pci_address = card.gpu.pci_address;
    if (slice.gpu.uuid) cards.push_back(slice);
  }
}

}  // namespace

std::optional<reports::Finding> CardState::fault() const {
  if (!error) return std::nullopt;
  return card_problem_of(gpu.id, *error).fault;
}

DriverDeadline::DriverDeadline(double extra_seconds) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {
    constexpr std::string_view kMessage =
        "gpubench: the NVIDIA driver did not answer for a minute. Look for NVRM lines in `sudo dmesg`; a reboot may be "
        "needed.\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
    _exit(static_cast<int>(reports::Exit::not_tested));
  };
  sigaction(SIGALRM, &action, &before_);
  pending_ = alarm(kDriverSeconds + static_cast<unsigned>(extra_seconds));
}

DriverDeadline::~DriverDeadline() {
  alarm(pending_);
  sigaction(SIGALRM, &before_, nullptr);
}

std::vector<CardState> list_cards(const Nvml& nvml) {
  const DriverDeadline deadline;
  std::vector<CardState> cards;
  for (unsigned index = 0, count = nvml.count(); index < count; ++index) {
    CardState card = read_card(nvml, index);
    const bool sliced = card.unusable.empty() && card.gpu.mig == true;
    if (sliced) card.unusable = "it is split into MIG slices";
    cards.push_back(card);
    if (sliced) append_slices(nvml, card, cards);
  }
  return cards;
}

void read_use(const Nvml& nvml, std::vector<CardState>& cards) { watch_use(nvml, cards_where(cards, can_be_read), 0); }

void sample_use(const Nvml& nvml, std::vector<CardState>& cards, double seconds) {
  watch_use(nvml, cards_where(cards, can_be_read), seconds);
  // Waking an idle card shows as load, and so does a job that has just ended.
  const std::vector<CardState*> to_recheck = cards_where(cards, is_busy_by_load_alone);
  if (to_recheck.empty()) return;
  sleep_seconds(std::max(0.0, kLoadPeriodSeconds - seconds));
  watch_use(nvml, to_recheck, kRecheckSeconds);
}

reports::Finding why_no_cards(const Nvml& nvml) {
  if (const auto driver_problem = why_no_gpus(nvml.start_result())) return *driver_problem;
  return {.code = "no_gpu",
          .severity = reports::Severity::error,
          .message = "No NVIDIA GPU was found.",
          .remedy = "If one is fitted, see whether `lspci` lists it. Start a container with --gpus all."};
}

int link_cost(const Nvml& nvml, const CardState& from, const CardState& to) {
  // Halving the lanes costs about as much as crossing to another CPU socket.
  constexpr double kCostOfHalving = 25;
  const int distance = nvml.distance(from.handle, to.handle).value_or(nvml::kTopologySystem);
  if (distance == 0) return 0;
  return distance +
         static_cast<int>(kCostOfHalving * std::log2(16.0 / std::min(lanes_of(nvml, from), lanes_of(nvml, to))));
}

}  // namespace bench::leases
