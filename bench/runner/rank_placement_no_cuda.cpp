#include "bench/cluster/backend.h"
#include "bench/runner/rank_placement.h"
#include "bench/system/nvml.h"
#include "bench/worker/worker.h"

namespace bench::cluster {

std::optional<Placement> place_on_gpu(const Job& /*job*/, const World& /*world*/) {
  if (Nvml().count() > 0) {
    send({.finding = reports::Finding{.code = "cuda_missing",
                                      .severity = reports::Severity::warning,
                                      .message = "gpubench was built without CUDA, so it cannot use the GPUs.",
                                      .remedy = "Run scripts/quickstart, which offers to fetch a CUDA toolkit."}});
  }
  return std::nullopt;
}

}  // namespace bench::cluster
