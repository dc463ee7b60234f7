#include "reports/model/card.h"

#include <algorithm>
#include <map>

#include "reports/support/units.h"

namespace reports {
namespace {

// Smaller copies are bound by latency.
constexpr double kLargeCopy = 16 * kMiB;
constexpr size_t kMaxCards = 512;

const GpuSpec* reference_for(const Gpu& gpu) {
  const GpuSpec* spec = gpu.mig == true ? nullptr : identify_gpu(gpu.name.value_or(""));
  // A card of one name with less memory has a narrower bus too. ECC and the driver take under a fifth.
  const bool cut_down = spec != nullptr && gpu.memory_bytes > 0 && spec->form != GpuForm::integrated &&
                        static_cast<double>(gpu.memory_bytes.value_or(0)) < 0.8 * spec->vram_gb * kGiB;
  return cut_down ? nullptr : spec;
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

bool Card::is_large_gemm(const Result& result) const {
  if (result.benchmark != "gemm" || result.unit != "FLOP/s") return false;
  double volume = 1;
  for (const char* key : {"m", "n", "k"}) {
    const double side = number_of(result.params, key).value_or(0);
    volume *= side >= 1024 ? side : 0;
  }
  return volume >= kLargeGemmVolume;
}

bool Card::is_past_cache(const Result& result) const {
  const double cache = gpu.l2_bytes ? static_cast<double>(*gpu.l2_bytes) : spec != nullptr ? spec->l2_mb * kMiB : 0;
  return result.benchmark == "memory" && result.unit == "B/s" &&
         number_of(result.params, "bytes") >= std::max(2 * cache, kLargeCopy);
}

const Result* Card::slowest_kind(const char* key, const std::function<bool(const Result&)>& wanted) const {
  std::map<std::string, const Result*> fastest;
  for (const Result* result : results) {
    if (!is_usable(*result) || !wanted(*result)) continue;
    const Result*& kept = fastest[text_of(result->params, key)];
    if (kept == nullptr || result->value > kept->value) kept = result;
  }
  const auto slowest = std::ranges::min_element(fastest, {}, [](const auto& entry) { return entry.second->value; });
  return slowest == fastest.end() ? nullptr : slowest->second;
}

const Result* Card::pinned_copy() const {
  return slowest_kind("direction", [](const Result& result) {
    const Params& params = result.params;
    return result.benchmark == "pcie" && !params.contains("cards") && !params.contains("opposed") &&
           text_of(params, "host_memory") == "pinned" && text_of(params, "direction") != "both" &&
           number_of(params, "bytes") >= kLargeCopy;
  });
}

std::vector<Card> cards_of(const Report& report) {
  std::vector<Card> cards;
  std::map<std::string, size_t> places;
  for (const Gpu& gpu : report.machine.gpus) {
    places[gpu.id] = cards.size();
    cards.push_back({&report, gpu, reference_for(gpu)});
  }
  const auto card_named = [&](const std::string& device) -> Card* {
    if (const auto found = places.find(device); found != places.end()) return &cards[found->second];
    if (device == "gpu" || device_kind(device) != "gpu" || cards.size() >= kMaxCards) return nullptr;
    places[device] = cards.size();
    return &cards.emplace_back(Card{&report, {device}});
  };
  for (const Result& result : report.results) {
    if (Card* card = card_named(result.device)) card->results.push_back(&result);
  }
  for (const Timeline& timeline : report.soaks) {
    if (Card* card = card_named(timeline.device)) card->soak = &timeline;
  }
  return cards;
}

}  // namespace reports
