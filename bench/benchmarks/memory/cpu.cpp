#include <atomic>
#include <cmath>

#include "bench/system/limits.h"
#include "bench/system/stopwatch.h"
#include "bench/worker/thread_team.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/cpu/stream.h"
#include "reports/support/units.h"

namespace bench::host {
namespace {

using reports::kMiB;
constexpr double kScale = 3;

/// One thread's part of each of the three arrays.
struct Share {
  std::span<double> a, b, c;
};

struct Kernel {
  const char* name;
  int arrays_moved;
  /// Returns false if what it read was wrong.
  bool (*run)(const Share&);
  /// What a[i] holds afterwards, given that b[i] = i + 1 and c[i] = i + 2.
  double (*expected)(double i);
};

bool sums_to_ramp(std::span<const double> values, double first) {
  const auto count = static_cast<double>(values.size());
  const double expected = count * first + count * (count - 1) / 2;
  // Whole numbers add exactly below 2^53.
  return std::abs(kernels::cpu::sum(values) - expected) <= (expected < 9e15 ? 0 : expected * 1e-8);
}

// Reading and writing cover all three arrays, because one alone may fit in a server's cache.
std::vector<Kernel> memory_kernels() {
  using namespace kernels::cpu;
  return {
      {"copy", 2, [](const Share& s) { return copy(s.a, s.b), true; }, [](double i) { return i + 1; }},
      {"triad", 3, [](const Share& s) { return triad(s.a, s.b, s.c, kScale), true; },
       [](double i) { return i + 1 + kScale * (i + 2); }},
      {"write", 3, [](const Share& s) { return write_ramp(s.a, 0), write_ramp(s.b, 1), write_ramp(s.c, 2), true; },
       [](double i) { return i; }},
      {"read", 3, [](const Share& s) { return sums_to_ramp(s.a, 0) && sums_to_ramp(s.b, 1) && sums_to_ramp(s.c, 2); },
       [](double i) { return i; }}};
}

/// The same size on every machine with room for it, so that results compare.
int64_t array_bytes(const Settings& settings) {
  int64_t bytes = settings.bytes.value_or(512 * kMiB);
  while (bytes > available_memory() / 4 && bytes > kMiB) bytes /= 2;
  return bytes;
}

}  // namespace

void memory(const Job& job) {
  const Topology topology;
  const int64_t cache_bytes = topology.describe_cpu().last_level_cache_bytes.value_or(0);
  const int64_t bytes = array_bytes(job.settings);
  if (!job.settings.bytes && bytes < 512 * kMiB && bytes < cache_bytes) {
    throw kernels::Unavailable("too little memory is free for arrays larger than the CPU's cache");
  }
  require_threads(topology.usable_cores().size() - 1);
  ThreadTeam team(topology);
  constexpr size_t kPageElements = 512;
  const size_t elements = static_cast<size_t>(bytes) / sizeof(double) / team.size() / kPageElements * kPageElements;
  if (elements == 0) throw kernels::Unavailable("--size is too small for this many cores");
  // Arrays that lie a power of two apart compete for the same cache sets and memory banks.
  constexpr size_t kStagger = 37 * kPageElements + 128;
  const kernels::HostBuffer buffer(3 * team.size() * (elements + kStagger) * sizeof(double), kernels::Pages::huge);
  const auto share = [&](size_t member) {
    const auto part = [&](size_t array) {
      return buffer.as<double>().subspan((3 * member + array) * (elements + kStagger), elements);
    };
    return Share{part(0), part(1), part(2)};
  };
  // Each thread writes its own part first, which puts it on that thread's NUMA node.
  team.run([&](size_t member) {
    kernels::cpu::write_ramp(share(member).a, 0);
    kernels::cpu::write_ramp(share(member).b, 1);
    kernels::cpu::write_ramp(share(member).c, 2);
  });

  const auto measure_kernel = [&](const Kernel& kernel) {
    std::atomic<bool> wrong = false;
    Measurement measurement = measure(sampling_for(job.settings.mode, 3), [&] {
      const Stopwatch watch;
      team.run([&](size_t member) {
        if (!kernel.run(share(member))) wrong = true;
      });
      return Timed{watch.seconds(), kernel.arrays_moved * static_cast<double>(team.size() * elements * sizeof(double))};
    });
    team.run([&](size_t member) {
      const std::span<const double> result = share(member).a;
      size_t mismatches = 0;
      for (size_t i = 0; i < elements; ++i) mismatches += result[i] != kernel.expected(static_cast<double>(i)) ? 1 : 0;
      if (mismatches > 0) wrong = true;
    });
    measurement.verify(!wrong, "memory did not hold what was written to it");
    measurement.details["threads"] = static_cast<int64_t>(team.size());
    if (kernel.arrays_moved * bytes < 3 * cache_bytes)
      measurement.details["remark"] = "partly served by the CPU's cache";
    return measurement;
  };
  std::vector<Case> cases;
  for (const Kernel& kernel : memory_kernels()) {
    cases.push_back({{{"kernel", kernel.name}, {"bytes", bytes}}, [&, kernel] { return measure_kernel(kernel); }});
  }
  run_cases(job, cases);
}

}  // namespace bench::host
