// What a build does on the common jobs.

#include <fmt/format.h>

#include "planner/views/json_parts.h"
#include "planner/views/labels.h"
#include "planner/views/plan_summary.h"
#include "reports/support/text.h"

namespace planner {
namespace {

using namespace reports;

std::string job_name(const CommonJob& job) {
  const Workload& workload = job.workload;
  const std::string& model = workload.architecture.name;
  if (workload.is_serving()) return fmt::format("largest LLM, {} in {}", model, name_of(workload.precision));
  if (workload.is_diffusion())
    return fmt::format("{} at {}x{} in {} steps on diffusers", model, workload.picture.width, workload.picture.height,
                       workload.picture.steps);
  if (workload.trains_adapter()) return "QLoRA fine-tune, " + model;
  return "ResNet-50 training";
}

std::string job_result(const CommonJob& job) {
  if (!job.fits.has_value()) return "not modelled without CUDA";
  if (!*job.fits) return "does not fit";
  if (!job.throughput) return "fits; speed unknown";
  const bool is_slow = job.workload.is_serving() && *job.throughput < constants().reading_speed;
  return rate_text(job.workload, *job.throughput) + (is_slow ? ", slow to read" : "");
}

}  // namespace

Facts jobs_facts(const std::vector<CommonJob>& jobs, bool in_one_row) {
  std::vector<std::string> lines;
  lines.reserve(jobs.size());
  for (const CommonJob& job : jobs) lines.push_back(job_name(job) + ": " + job_result(job));
  if (in_one_row && !lines.empty()) lines = {join(lines, "; ")};
  Facts facts;
  for (const std::string& line : lines) facts.rows.emplace_back(facts.rows.empty() ? "It runs" : "", line);
  return facts;
}

Json jobs_json(const std::vector<CommonJob>& jobs) {
  Json list = Json::array();
  for (const CommonJob& job : jobs) {
    const Workload& workload = job.workload;
    Json json{{"name", job_name(job)},
              {"kind", job.kind},
              {"model", workload.architecture.name},
              {"task", write_json(workload.task)},
              {"precision", write_json(workload.precision)},
              {"context", nullptr},
              {"fits", write_json(job.fits)},
              {"throughput", write_json(job.throughput)},
              {"unit", workload.unit()},
              {"range", nullptr}};
    if (workload.has_context()) json["context"] = workload.context;
    if (job.throughput) json["range"] = {job.range.low, job.range.high};
    list.push_back(std::move(json));
  }
  return list;
}

}  // namespace planner
