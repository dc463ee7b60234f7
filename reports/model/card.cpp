#include "reports/model/card.h"

#include <algorithm>
#include <map>

#include "reports/support/units.h"

namespace reports {
namespace {

constexpr size_t kMaxCards = 512;

const GpuSpec* reference_for(const Gpu& gpu) {
  const GpuSpec* spec = gpu.mig == true ? nullptr : identify_gpu(gpu.name.value_or(""));
  // A card of one name with less memory has a narrower bus too. ECC and the driver take under a fifth.
  const bool cut_down = spec != nullptr && gpu.memory_bytes > 0 && spec->form != GpuForm::integrated &&
                        static_cast<double>(gpu.memory_bytes.value_or(0)) < 0.8 * spec->vram_gb * kGiB;
  return cut_down ? nullptr : spec;
}

double l2_bytes_of(const Gpu& gpu) {
  if (gpu.l2_bytes) return static_cast<double>(*gpu.l2_bytes);
  const GpuSpec* chip = identify_gpu(gpu.name.value_or(""));
  return chip != nullptr ? chip->l2_mb * kMiB : 0;
}

}  // namespace

std::string Card::model() const {
  return spec != nullptr ? spec->name : gpu.name.value_or("") + (gpu.mig == true ? " (MIG slice)" : "");
}

bool Card::is_integrated() const {
  return gpu.integrated == true || (spec != nullptr && spec->form == GpuForm::integrated);
}

double Card::power_share() const {
  const double usual = gpu.default_power_limit_w.value_or(spec != nullptr ? spec->tdp_w : 0);
  const double limit = gpu.power_limit_w.value_or(0);
  return limit > 0 && limit < usual ? limit / usual : 1;
}

bool Card::was_busy() const {
  return std::ranges::any_of(report->findings,
                             [this](const Finding& f) { return f.code == "gpu_busy" && f.device == gpu.id; });
}

std::vector<Card> cards_of(const Report& report) {
  std::vector<Card> cards;
  std::map<std::string, size_t> places;
  for (const Gpu& gpu : report.machine.gpus) {
    places[gpu.id] = cards.size();
    cards.push_back({{gpu.id, l2_bytes_of(gpu)}, &report, gpu, reference_for(gpu)});
  }
  const auto card_named = [&](const std::string& device) -> Card* {
    if (const auto found = places.find(device); found != places.end()) return &cards[found->second];
    if (device == "gpu" || device_kind(device) != "gpu" || cards.size() >= kMaxCards) return nullptr;
    places[device] = cards.size();
    return &cards.emplace_back(Card{{device}, &report, {device}});
  };
  for (const Result& result : report.results) {
    if (Card* card = card_named(result.device)) card->results.push_back(&result);
  }
  for (const Timeline& timeline : report.soaks) {
    if (Card* card = card_named(timeline.device)) card->soak = &timeline;
  }
  return cards;
}

Device host_device(const Report& report, const std::string& id) {
  Device device{id};
  for (const Result& result : report.results) {
    if (result.device == id) device.results.push_back(&result);
  }
  return device;
}

}  // namespace reports
