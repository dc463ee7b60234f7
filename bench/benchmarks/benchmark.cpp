#include "bench/benchmarks/benchmark.h"

#include <algorithm>
#include <stdexcept>

#include "reports/model/metrics.h"

namespace bench {
namespace {

std::vector<Benchmark> ordered_benchmarks() {
  std::vector<Benchmark> described = describe_benchmarks();
  const auto row_of = [](const Benchmark& benchmark) {
    return std::ranges::find(reports::metrics(), benchmark.name, &reports::Metric::name);
  };
  for (const Benchmark& benchmark : described) {
    if (row_of(benchmark) == reports::metrics().end())
      throw std::logic_error("the benchmark '" + benchmark.name + "' needs a row in reports/model/metrics.cpp");
  }
  std::ranges::sort(described, {}, row_of);
  return described;
}

}  // namespace

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all = ordered_benchmarks();
  return all;
}

const Benchmark* find_benchmark(const std::string& name) {
  const auto found = std::ranges::find(benchmarks(), name, &Benchmark::name);
  return found == benchmarks().end() ? nullptr : &*found;
}

const Benchmark& benchmark_of(const Job& job) {
  const Benchmark* benchmark = find_benchmark(job.task);
  if (benchmark == nullptr) throw std::invalid_argument("there is no benchmark '" + job.task + "'");
  return *benchmark;
}

}  // namespace bench
