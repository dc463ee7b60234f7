#include <algorithm>
#include <limits>
#include <random>

#include "bench/benchmarks/gemm/options.h"
#include "bench/system/limits.h"
#include "bench/system/stopwatch.h"
#include "bench/system/topology.h"
#include "bench/worker/gemm_check.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/cpu/blas.h"

namespace bench::host {
namespace {

using kernels::cpu::Blas;
using kernels::cpu::Gemm;

template <class T>
class HostGemm {
 public:
  explicit HostGemm(const Shape& shape)
      : shape_(shape), a_(bytes(shape.m, shape.k)), b_(bytes(shape.k, shape.n)), c_(bytes(shape.m, shape.n)) {
    if (bytes(shape.m + shape.n, shape.k) + bytes(shape.m, shape.n) > static_cast<size_t>(available_memory()) / 2) {
      throw kernels::Unavailable("not enough free memory for this shape");
    }
    std::minstd_rand random;  // The default seed makes runs repeatable.
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (const auto* matrix : {&a_, &b_}) {
      for (T& element : matrix->template as<T>()) element = uniform(random);
    }
  }

  Timed run(const Gemm<T>& gemm) const {
    const Stopwatch watch;
    gemm(static_cast<int>(shape_.m), static_cast<int>(shape_.n), static_cast<int>(shape_.k), a_.as<T>().data(),
         b_.as<T>().data(), c_.as<T>().data());
    return {watch.seconds(), gemm_flop(shape_)};
  }

  void poison_output() const { std::ranges::fill(c_.as<T>(), std::numeric_limits<T>::quiet_NaN()); }

  void verify(Measurement& measurement) const {
    const std::string problem = check_host_gemm(shape_, a_.as<T>().data(), b_.as<T>().data(), c_.as<T>().data());
    measurement.verify(problem.empty(), problem);
  }

 private:
  static size_t bytes(int64_t rows, int64_t columns) { return static_cast<size_t>(rows * columns) * sizeof(T); }

  Shape shape_;
  kernels::HostBuffer a_, b_, c_;
};

/// Measures each library in turn and keeps the faster.
template <class T>
Measurement measure_gemm(const std::vector<Blas>& libraries, Gemm<T> Blas::* function, const Shape& shape, Mode mode) {
  const HostGemm<T> matmul(shape);
  std::optional<Measurement> best;
  reports::Params medians;
  for (const Blas& library : libraries) {
    if (!(library.*function)) continue;
    matmul.poison_output();
    Measurement measurement =
        measure(sampling_for(mode, by_mode(mode, 2, 4, 4)), [&] { return matmul.run(library.*function); });
    matmul.verify(measurement);
    measurement.details["library"] = library.name;
    medians[library.name] = std::round(reports::median(measurement.samples));
    if (!best || reports::median(measurement.samples) > reports::median(best->samples)) best = measurement;
  }
  if (!best) throw kernels::Unavailable("no BLAS library for this precision is installed: install libopenblas-dev");
  best->details.merge(medians);
  return *best;
}

Measurement measure_case(const std::vector<Blas>& libraries, const std::string& dtype, const Shape& shape, Mode mode) {
  if (dtype == "fp32") return measure_gemm(libraries, &Blas::fp32, shape, mode);
  if (dtype == "fp64") return measure_gemm(libraries, &Blas::fp64, shape, mode);
  throw kernels::Unavailable("the CPU is measured in fp32 and fp64 only");
}

}  // namespace

void gemm(const Job& job) {
  const Settings& settings = job.settings;
  const auto threads = static_cast<int>(Topology().usable_cores().size());
  // Each library has threads of its own.
  require_threads(2 * static_cast<size_t>(threads));
  const std::vector<Blas> libraries = kernels::cpu::load_blas_libraries(threads);
  const GemmOptions options = gemm_options(settings);
  std::vector<Shape> shapes = options.shapes;
  if (shapes.empty()) {
    // Every machine runs the first, so that all can be compared; many cores need the second to be kept busy.
    shapes.push_back({2048, 2048, 2048});
    if (threads >= by_mode(settings.mode, 16, 8, 1)) shapes.push_back({4096, 4096, 4096});
  }
  std::vector<std::string> dtypes = options.dtypes;
  if (dtypes.empty()) dtypes = {"fp32", "fp64"};
  std::vector<Case> cases;
  for (const std::string& dtype : dtypes) {
    for (const Shape& shape : shapes) {
      cases.push_back({gemm_params(dtype, shape), [&, shape] {
                         Measurement measurement = measure_case(libraries, dtype, shape, settings.mode);
                         measurement.details["threads"] = int64_t{threads};
                         return measurement;
                       }});
    }
  }
  run_cases(job, cases);
}

}  // namespace bench::host
