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
constexpr int64_t kDefaultBytes = 512 * kMiB;

/// One thread's part of each of the three arrays.
struct ThreadArrays {
  std::span<double> a, b, c;
};

struct Kernel {
  const char* name;
  int arrays_moved;
  /// Returns false if what it read was wrong.
  bool (*run)(const ThreadArrays&);
  /// What a[i] holds afterwards, given that b[i] = i + 1 and c[i] = i + 2.
  double (*expected)(double i);
};

bool sums_to_ramp(std::span<const double> values, double first) {
  const auto count = static_cast<double>(values.size());
  const double expected = count * first + count * (count - 1) / 2;
  // Whole numbers add exactly below 2^53.
  return std::abs(kernels::cpu::sum(values) - expected) <= (expected < 9e15 ? 0 : expected * 1e-8);
}

bool run_copy(const ThreadArrays& arrays) {
  kernels::cpu::copy(arrays.a, arrays.b);
  return true;
}

bool run_triad(const ThreadArrays& arrays) {
  kernels::cpu::triad(arrays.a, arrays.b, arrays.c, kScale);
  return true;
}

// Writing and reading cover all three arrays, because one alone may fit in a server's cache.
bool run_write(const ThreadArrays& arrays) {
  kernels::cpu::write_ramp(arrays.a, 0);
  kernels::cpu::write_ramp(arrays.b, 1);
  kernels::cpu::write_ramp(arrays.c, 2);
  return true;
}

bool run_read(const ThreadArrays& arrays) {
  return sums_to_ramp(arrays.a, 0) && sums_to_ramp(arrays.b, 1) && sums_to_ramp(arrays.c, 2);
}

std::vector<Kernel> memory_kernels() {
  return {{"copy", 2, run_copy, [](double i) { return i + 1; }},
          {"triad", 3, run_triad, [](double i) { return i + 1 + kScale * (i + 2); }},
          {"write", 3, run_write, [](double i) { return i; }},
          {"read", 3, run_read, [](double i) { return i; }}};
}

/// The same size on every machine with room for it, so that results compare.
int64_t array_bytes(const Settings& settings) {
  int64_t bytes = settings.bytes.value_or(kDefaultBytes);
  while (bytes > available_memory() / 4 && bytes > kMiB) bytes /= 2;
  return bytes;
}

/// The three arrays, split among a thread for each core.
class Arrays {
 public:
  /// Throws Unavailable.
  Arrays(const Topology& topology, int64_t bytes)
      : team_(topology),
        elements_(elements_per_thread(bytes, team_.size())),
        buffer_(3 * team_.size() * (elements_ + kStagger) * sizeof(double), kernels::Pages::huge) {
    // Each thread writes its own part first, which puts it on that thread's NUMA node.
    team_.run([this](size_t member) {
      kernels::cpu::write_ramp(arrays_of(member).a, 0);
      kernels::cpu::write_ramp(arrays_of(member).b, 1);
      kernels::cpu::write_ramp(arrays_of(member).c, 2);
    });
  }

  Measurement measure_kernel(const Kernel& kernel, Mode mode) {
    std::atomic<bool> wrong = false;
    Measurement measurement = measure(sampling_for(mode, 3), [&] {
      const Stopwatch watch;
      team_.run([&](size_t member) {
        if (!kernel.run(arrays_of(member))) wrong = true;
      });
      return Timed{watch.seconds(),
                   kernel.arrays_moved * static_cast<double>(team_.size() * elements_ * sizeof(double))};
    });
    team_.run([&](size_t member) {
      if (!has_expected_values(arrays_of(member).a, kernel)) wrong = true;
    });
    measurement.verify(!wrong, "memory returned other data than was written to it");
    measurement.details["threads"] = static_cast<int64_t>(team_.size());
    return measurement;
  }

 private:
  static constexpr size_t kPageElements = 512;
  // Arrays that start a power of two apart compete for the same cache sets and memory banks.
  static constexpr size_t kStagger = 37 * kPageElements + 128;

  static size_t elements_per_thread(int64_t bytes, size_t threads) {
    const size_t elements = static_cast<size_t>(bytes) / sizeof(double) / threads / kPageElements * kPageElements;
    if (elements == 0) throw kernels::Unavailable("--size is too small for this many cores");
    return elements;
  }

  static bool has_expected_values(std::span<const double> values, const Kernel& kernel) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != kernel.expected(static_cast<double>(i))) return false;
    }
    return true;
  }

  ThreadArrays arrays_of(size_t member) const {
    const auto part = [&](size_t array) {
      return buffer_.as<double>().subspan((3 * member + array) * (elements_ + kStagger), elements_);
    };
    return ThreadArrays{part(0), part(1), part(2)};
  }

  ThreadTeam team_;
  size_t elements_;
  kernels::HostBuffer buffer_;
};

}  // namespace

void memory(const Job& job) {
  const Topology topology;
  const int64_t cache_bytes = topology.describe_cpu().last_level_cache_bytes.value_or(0);
  const int64_t bytes = array_bytes(job.settings);
  const bool was_shrunk = !job.settings.bytes && bytes < kDefaultBytes;
  if (was_shrunk && bytes < cache_bytes)
    throw kernels::Unavailable("too little memory is free for arrays larger than the CPU's cache");
  require_threads(topology.usable_cores().size() - 1);
  Arrays arrays(topology, bytes);

  const auto measure_case = [&](const Kernel& kernel) {
    Measurement measurement = arrays.measure_kernel(kernel, job.settings.mode);
    if (kernel.arrays_moved * bytes < 3 * cache_bytes)
      measurement.details["remark"] = "partly served by the CPU's cache";
    return measurement;
  };
  std::vector<Case> cases;
  for (const Kernel& kernel : memory_kernels())
    cases.push_back({{{"kernel", kernel.name}, {"bytes", bytes}}, [&, kernel] { return measure_case(kernel); }});
  run_cases(job, cases);
}

}  // namespace bench::host
