#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/worker/job.h"
#include "bench/worker/sampler.h"

// The worker's side: run cases, and tell gpubench how each went.
namespace bench {

class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Measurement {
  std::vector<double> samples;
  std::optional<reports::Telemetry> telemetry;
  reports::Params details;
  bool verified = false;
  /// Parameters that differ from the planned ones, such as a batch that had to shrink.
  reports::Params params;

  /// The only way to a verified result. Throws WrongResult with the problem.
  void verify(bool correct, const std::string& problem) {
    if (!correct) throw WrongResult(problem);
    verified = true;
  }
};

/// Samples the step, and sends heartbeats meanwhile.
Measurement measure(const Sampling& sampling, const Step& step, const std::function<void()>& before_samples = {});

struct Case {
  reports::Params params;
  /// Throws kernels::Unavailable to be skipped, and anything else to fail.
  std::function<Measurement()> run;
  /// Which of the job's targets it measures.
  size_t target = 0;
};

/// Digits past the fifth are noise, and only make reports longer.
double rounded(double value);

void send(const Message& message);

/// Tells gpubench that the worker has not hung. Cheap enough to call on every step.
void heartbeat();

/// A case that names its own benchmark, device and unit.
struct NamedCase {
  reports::Result name;
  std::function<Measurement()> run;
};

/// As the other `run_cases`. Returns the results.
std::vector<reports::Result> run_cases(const std::vector<NamedCase>& cases);

/// Announces the cases, and then runs and reports each. A case that fails does not stop the others.
void run_cases(const Job& job, const std::vector<Case>& cases);

using Task = void (*)(const Job&);

/// The main function of a worker: decodes the job, and runs the task on it.
int serve(const std::string& encoded_job, Task task);

/// The same for a helper program, which gpubench starts as `PROGRAM --worker JOB`.
int worker_main(int argc, char** argv, Task task);

}  // namespace bench
