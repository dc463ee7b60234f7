#include "bench/worker/worker.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "bench/system/process.h"
#include "bench/system/stopwatch.h"
#include "kernels/common/errors.h"
#include "reports/model/metrics.h"
#include "reports/support/errors.h"
#include "reports/support/files.h"

namespace bench {
namespace {

using reports::Status;

void run_case(const NamedCase& item, reports::Result& result) {
  const auto give_up = [&result](Status status, const std::exception& error) {
    result.status = status;
    result.reason = error.what();
  };
  try {
    const Measurement measurement = item.run();
    for (const double sample : measurement.samples) result.samples.push_back(rounded(sample));
    result.value = reports::median(result.samples);
    result.interval = reports::median_interval(result.samples);
    result.telemetry = measurement.telemetry;
    result.details = measurement.details;
    for (const auto& [key, value] : measurement.params) result.params[key] = value;
    if (measurement.verified) result.verified = true;
  } catch (const kernels::Unavailable& error) {
    give_up(Status::skipped, error);
  } catch (const WrongResult& error) {
    give_up(Status::failed, error);
    result.verified = false;
  } catch (const std::exception& error) {
    give_up(Status::failed, error);
  }
}

}  // namespace

double rounded(double value) { return std::strtod(fmt::format("{:.4e}", value).c_str(), nullptr); }

void send(const Message& message) {
  // gpubench has gone, so there is no reason to go on.
  if (!reports::write_all(STDOUT_FILENO, encode(message))) _exit(EXIT_FAILURE);
}

void heartbeat() {
  static Stopwatch since_last;
  if (since_last.seconds() < 0.2) return;
  since_last.lap();
  send({});
}

Measurement measure(const Sampling& sampling, const Step& step, const std::function<void()>& before_samples) {
  const auto beating_step = [&step] {
    heartbeat();
    return step();
  };
  return {sample_rates(sampling, beating_step, before_samples)};
}

std::vector<reports::Result> run_cases(const std::vector<NamedCase>& cases) {
  std::vector<reports::Result> plan;
  plan.reserve(cases.size());
  for (const NamedCase& item : cases) plan.push_back(item.name);
  send({.plan = plan});
  for (size_t i = 0; i < cases.size(); ++i) {
    run_case(cases[i], plan[i]);
    send({.result = plan[i]});
  }
  return plan;
}

void run_cases(const Job& job, const std::vector<Case>& cases) {
  const std::string& unit = reports::metric_named(job.task).unit;
  std::vector<NamedCase> named;
  named.reserve(cases.size());
  for (const Case& item : cases) {
    named.push_back(
        {{.benchmark = job.task, .device = job.targets.at(item.target).id, .params = item.params, .unit = unit},
         item.run});
  }
  run_cases(named);
}

int serve(const std::string& encoded_job, Task task) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  forbid_core_files();
  std::signal(SIGXFSZ, SIG_IGN);
  Job job;
  const auto give_up = [&job](Status status, const std::exception& error) {
    for (const Target& target : job.targets) {
      send({.result =
                reports::Result{.benchmark = job.task, .device = target.id, .status = status, .reason = error.what()}});
    }
  };
  try {
    job = decode_job(encoded_job);
    task(job);
  } catch (const kernels::Unavailable& error) {
    give_up(Status::skipped, error);
  } catch (const std::exception& error) {
    give_up(Status::failed, error);
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

int worker_main(int argc, char** argv, Task task) {
  if (argc == 3 && argv[1] == std::string_view("--worker")) return serve(argv[2], task);
  fmt::print(stderr, "{} is a helper that gpubench starts. Run `gpubench --help`.\n", program_invocation_short_name);
  return static_cast<int>(reports::Exit::bad_input);
}

}  // namespace bench
