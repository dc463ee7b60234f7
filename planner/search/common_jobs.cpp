#include "planner/search/common_jobs.h"

#include "planner/search/runnable_models.h"

namespace planner {
namespace {

CommonJob job_on(const MachineModel& machine, const char* kind, Workload workload) {
  CommonJob job{kind, std::move(workload)};
  if (!machine.runs_cuda() && job.workload.stack != SoftwareStack::llama_cpp) return job;
  const MemoryFit fit = fit_of(job.workload, machine);
  job.fits = fit.fits;
  if (fit.fits != true || !machine.rates) return job;
  job.throughput = predict(job.workload, machine, fit).throughput();
  job.range = throughput_range(job.workload, machine, fit);
  return job;
}

}  // namespace

std::vector<CommonJob> common_jobs(const MachineModel& machine, const JobModels& models) {
  if (machine.cards == 0 || !machine.capacity) return {};
  std::vector<CommonJob> jobs;
  if (auto workload = largest_resident_model(models.language_models, machine))
    jobs.push_back(job_on(machine, "largest_llm", *std::move(workload)));
  if (models.fine_tuned) jobs.push_back(job_on(machine, "qlora", typical_workload(*models.fine_tuned, Task::qlora)));
  if (models.image_model) jobs.push_back(job_on(machine, "images", typical_workload(*models.image_model, Task::image)));
  jobs.push_back(job_on(machine, "resnet", default_workload()));
  return jobs;
}

}  // namespace planner
