#include "planner/views/labels.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "reports/support/text.h"
#include "reports/support/units.h"

namespace planner {
namespace {

using namespace reports;

const char* task_title(const Workload& workload) {
  constexpr std::array kTitles{"training", "LoRA", "QLoRA", "prefill", "generation", "images", "video"};
  if (workload.task == Task::prefill && !workload.is_serving()) return "inference";
  return kTitles.at(static_cast<size_t>(workload.task));
}

const char* picture_noun(const Workload& workload) { return workload.task == Task::video ? "a clip" : "an image"; }

/// People time an image or a clip, and do not count them by the second. More cards do not shorten that wait.
std::string picture_time_text(const Workload& workload, const Estimate& estimate) {
  const double at_once = static_cast<double>(workload.batch) * estimate.machine_model.cards;
  const double throughput = estimate.throughput().value_or(1);
  std::string text = fmt::format("about {} {} with diffusers, likely {} to {}", format_duration(at_once / throughput),
                                 picture_noun(workload), format_duration(at_once / estimate.range.high),
                                 format_duration(at_once / estimate.range.low));
  if (at_once > 1) text += fmt::format("; {:g} at once make {}", at_once, rate_text(workload, throughput));
  return text;
}

std::string name_or_size(const Part& part) {
  if (!part.name.empty()) return part.name;
  if (part.gb) return fmt::format("{:g} GB", *part.gb);
  if (part.watts) return watts_text(*part.watts);
  return "unnamed";
}

}  // namespace

std::string name_text(const Part& part) {
  std::string name = name_or_size(part);
  if (part.used && !part.owned) name += " (used)";
  return name;
}

std::string gpus_text(const Build& build) {
  std::vector<std::string> gpus;
  for (const Part& part : build.parts) {
    if (part.kind == Kind::gpu) gpus.push_back(fmt::format("{} x {}", part.count, name_text(part)));
  }
  if (gpus.empty()) return "no GPU";
  return join(gpus, " and ");
}

std::string price_text(const std::optional<double>& price, const Currency& currency) {
  return price ? format_money(*price, currency) : "unknown";
}

std::string unit_price_text(const Part& part, const Currency& currency) {
  std::string text = format_money(*part.unit_price, currency);
  if (part.price_estimated) text.insert(0, 1, '~');
  return text;
}

std::string watts_text(double watts) { return format_number(watts) + " W"; }

std::string work_title(const Workload& workload) {
  std::string title =
      fmt::format("{} {} in {}", workload.architecture.name, task_title(workload), name_of(workload.precision));
  if (workload.users > 1) title += " for " + counted(workload.users, "user");
  return title;
}

std::string rate_number(double throughput) {
  if (throughput >= 100) return format_number(throughput);
  if (throughput >= 1) return format_number(throughput, 1);
  return format_number(throughput, 3);
}

double in_rate_unit(const Workload& workload, double throughput) {
  if (workload.task == Task::video) return throughput * 3600;
  if (workload.task == Task::image) return throughput * 60;
  return throughput;
}

std::string rate_unit(const Workload& workload) {
  if (workload.task == Task::video) return "clips/h";
  if (workload.task == Task::image) return "images/min";
  if (workload.architecture.image_size > 0) return "images/s";
  if (workload.architecture.family == ModelFamily::encoder) return "sequences/s";
  return "tokens/s";
}

std::string rate_text(const Workload& workload, double throughput) {
  if (workload.is_diffusion())
    return fmt::format("{} every {}", picture_noun(workload), format_duration(1 / throughput));
  return rate_number(throughput) + " " + rate_unit(workload);
}

std::string speed_text(const Workload& workload, const Estimate& estimate) {
  if (!estimate.prediction) return "unknown";
  if (workload.is_diffusion()) return picture_time_text(workload, estimate);
  return fmt::format("about {}, likely {} to {}", rate_text(workload, estimate.prediction->throughput()),
                     rate_number(estimate.range.low), rate_number(estimate.range.high));
}

std::string latency_text(const Workload& workload, const Estimate& estimate) {
  const Latency& latency = *estimate.latency;
  const double seconds = latency.first_token_s;
  std::string prompt = format_number(latency.prompt_tokens) + " tokens";
  if (workload.task == Task::generate && workload.prompt == 0) prompt += " (default; --prompt)";
  // Among several users, how their requests bunch matters more than the model's error.
  if (workload.users > 1 && workload.task == Task::generate) {
    return fmt::format("about {} after a prompt of {}, and {} if all ask at once", format_duration(seconds), prompt,
                       format_duration(latency.burst_first_token_s));
  }
  std::string text = fmt::format("about {}, {} {} to {}, after a prompt of {}", format_duration(seconds),
                                 latency.prefill_validated ? "likely" : "unchecked but perhaps",
                                 format_duration(seconds / latency.prefill_spread),
                                 format_duration(seconds * latency.prefill_spread), prompt);
  if (workload.users > 1) text += " from every user at once";
  return text;
}

std::string count_text(double count) {
  if (count >= 1e12) return format_short(count / 1e12, 2) + " trillion";
  if (count >= 1e9) return format_short(count / 1e9, 2) + " billion";
  if (count >= 1e6) return format_short(count / 1e6, 1) + " million";
  return format_number(count);
}

std::string small_price_text(double price, const Currency& currency) {
  if (price >= 100 || price == 0) return format_money(price, currency);
  return format_money(price, currency, price >= 0.1 ? 2 : 3);
}

std::string bottleneck_title(const Prediction& prediction) {
  static const std::map<std::string, std::string> kTitles{
      {"compute", "compute"},          {"memory", "memory bandwidth"}, {"overhead", "kernel launch overhead"},
      {"exchange", "communication"},   {"power_cap", "the power cap"}, {"heat", "thermal throttling"},
      {"disk", "disk reads"},          {"cpu", "CPU preprocessing"},   {"pcie", "PCIe transfers"},
      {"ram", "the CPU and host RAM"},
  };
  return kTitles.at(bottleneck_of(prediction));
}

const char* basis_name(bool measured) { return measured ? "measured" : "modelled"; }

const char* basis_title(bool measured, bool simulated) {
  if (measured && simulated) return "simulated";
  return basis_name(measured);
}

const char* verdict_name(const BreakEven& payback) { return payback.buy ? "buy" : "rent"; }

}  // namespace planner
