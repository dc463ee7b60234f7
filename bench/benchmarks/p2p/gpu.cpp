#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "bench/cuda/card.h"
#include "bench/cuda/counter.h"
#include "bench/worker/worker.h"
#include "kernels/cuda/launch.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using reports::kMiB;

constexpr size_t kLatencyBytes = 16;

size_t size_that_fits(const Card& card, size_t bytes) {
  while (bytes > kMiB && 2 * bytes > card.usable_memory()) bytes /= 2;
  return bytes / kBlockBytes * kBlockBytes;
}

/// A card with a pattern of its own to send, and room to receive another's.
class Endpoint {
 public:
  Endpoint(const Job& job, size_t target, size_t bytes)
      : card(job, target),
        source_(size_that_fits(card, bytes)),
        target_(source_.size()),
        seed_(static_cast<uint32_t>(target) + 1) {
    check(launch_write(card.stream().get(), source_.size(), source_.data(), seed_), "write kernel");
    card.stream().wait();
  }

  const std::byte* source() const { return source_.data(); }
  std::byte* target() const { return target_.data(); }
  size_t capacity() const { return source_.size(); }

  void clear() const {
    card.make_current();
    card.stream().poison(target_.data(), target_.size());
    card.stream().wait();
  }

  /// Checks on the receiving card, because copying the data back could undo the corruption.
  void verify_arrival(const Endpoint& from, size_t bytes, Measurement& measurement) const {
    card.make_current();
    const Counter mismatches(card.stream());
    // What a short copy leaves untouched differs too.
    const size_t checked = std::max(bytes, kBlockBytes);
    check(launch_read(card.stream().get(), checked, target_.data(), from.seed_, mismatches.address()), "read kernel");
    measurement.verify(mismatches.read() == (checked - bytes) / kLatencyBytes,
                       fmt::format("bytes changed on the way from {} to {}", from.card.facts().id, card.facts().id));
  }

  Card card;
  Event event;

 private:
  DeviceBuffer source_, target_;
  uint32_t seed_;
};

struct CopyMethod {
  /// With peer access, and not staged through the host.
  bool direct = false;
  /// "write", "read" or "both".
  std::string direction;
  /// By a kernel's loads and stores, and not by a copy engine.
  bool by_kernel = false;
  bool latency = false;

  /// What one operation adds to the rate: bytes, or for a latency case one copy.
  double work(size_t bytes) const {
    if (latency) return 1;
    if (direction == "both") return 2 * static_cast<double>(bytes);
    return static_cast<double>(bytes);
  }
};

/// The staged ones come first, so that they are measured even if the direct path hangs.
std::vector<CopyMethod> copy_methods(bool peer_access) {
  std::vector<CopyMethod> methods{
      {.direction = "write"}, {.direction = "both"}, {.direction = "write", .latency = true}};
  if (!peer_access) return methods;
  methods.insert(methods.end(), {{.direct = true, .direction = "write"},
                                 {.direct = true, .direction = "both"},
                                 {.direct = true, .direction = "write", .by_kernel = true},
                                 {.direct = true, .direction = "read", .by_kernel = true},
                                 {.direct = true, .direction = "write", .latency = true}});
  return methods;
}

void copy(const Endpoint& from, const Endpoint& to, size_t bytes) {
  check(cudaMemcpyPeerAsync(to.target(), to.card.device(), from.source(), from.card.device(), bytes,
                            from.card.stream().get()),
        "cudaMemcpyPeerAsync");
}

void enqueue(const Endpoint& own, const Endpoint& peer, const CopyMethod& method, size_t bytes) {
  const Stream& stream = own.card.stream();
  if (method.by_kernel) {
    const bool reads = method.direction == "read";
    const Endpoint& to = reads ? own : peer;
    const Endpoint& from = reads ? peer : own;
    check(launch_copy(stream.get(), bytes, to.target(), from.source()), "copy kernel");
  } else if (method.direction == "write") {
    copy(own, peer, bytes);
  } else {
    stream.record(own.event);
    peer.card.stream().wait_for_event(own.event);
    copy(own, peer, bytes);
    copy(peer, own, bytes);
    peer.card.stream().record(peer.event);
    stream.wait_for_event(peer.event);
  }
}

/// Without peer access, the driver stages a copy through the host.
class CardPair {
 public:
  CardPair(Endpoint& first, Endpoint& second, Mode mode) : ends_{&first, &second}, mode_(mode) {}

  bool has_peer_access() const {
    return std::ranges::all_of(ends_, [this](const Endpoint* end) {
      int possible = 0;
      check(cudaDeviceCanAccessPeer(&possible, end->card.device(), other(*end).card.device()),
            "cudaDeviceCanAccessPeer");
      return possible != 0;
    });
  }

  void set_direct(bool direct) {
    if (std::exchange(direct_, direct) == direct) return;
    for (const Endpoint* end : ends_) {
      end->card.make_current();
      const int peer = other(*end).card.device();
      if (direct) {
        check(cudaDeviceEnablePeerAccess(peer, 0), "switching peer access");
      } else {
        check(cudaDeviceDisablePeerAccess(peer), "switching peer access");
      }
    }
  }

  std::vector<NamedCase> cases() {
    const bool peer_access = has_peer_access();
    std::vector<NamedCase> all;
    for (const CopyMethod& method : copy_methods(peer_access)) {
      for (Endpoint* own : ends_) {
        if (method.direction == "both" && own != ends_.front()) continue;
        all.push_back({name_of(*own, method),
                       [this, own, method, peer_access] { return measure_copy(*own, method, peer_access); }});
      }
    }
    return all;
  }

 private:
  const Endpoint& other(const Endpoint& end) const { return &end == ends_.front() ? *ends_.back() : *ends_.front(); }
  size_t bytes_of(const CopyMethod& method) const {
    if (method.latency) return kLatencyBytes;
    return std::min(ends_.front()->capacity(), ends_.back()->capacity());
  }

  reports::Result name_of(const Endpoint& own, const CopyMethod& method) const {
    const std::string& id = own.card.facts().id;
    const char* route = method.direct ? "direct" : "staged";
    reports::Params params{{"peer", other(own).card.facts().id}, {"direction", method.direction}, {"method", route}};
    if (method.by_kernel) params["engine"] = "sm";
    if (method.latency) return {.benchmark = "p2p_latency", .device = id, .params = params, .unit = "s"};
    params["bytes"] = static_cast<int64_t>(bytes_of(method));
    return {.benchmark = "p2p", .device = id, .params = params, .unit = "B/s"};
  }

  Measurement measure_copy(Endpoint& own, const CopyMethod& method, bool peer_access) {
    const Endpoint& peer = other(own);
    const size_t bytes = bytes_of(method);
    set_direct(method.direct);
    for (const Endpoint* end : ends_) end->clear();
    own.card.make_current();
    const double work = method.work(bytes);
    Measurement measurement =
        own.card.measure_operation(sampling_for(mode_, 0.15), work, [&] { enqueue(own, peer, method, bytes); });
    for (const Endpoint* end : ends_) end->card.stream().wait();
    if (method.direction != "read") peer.verify_arrival(own, bytes, measurement);
    if (method.direction != "write") own.verify_arrival(peer, bytes, measurement);
    if (method.latency) {
      for (double& sample : measurement.samples) sample = 1 / sample;
    }
    measurement.details["peer_access"] = peer_access;
    if (const std::string path = own.card.path_to(peer.card); !path.empty()) measurement.details["path"] = path;
    return measurement;
  }

  std::array<Endpoint*, 2> ends_;
  Mode mode_;
  bool direct_ = false;
};

/// Starts the card, unless an earlier pair has. If that fails, reports a failed case for it and returns false.
bool start_card(std::map<int, Endpoint>& ends, const Job& job, int index, size_t bytes) {
  if (ends.contains(index)) return true;
  const auto target = static_cast<size_t>(index);
  // Until a pair announces its cases, a crash or hang is blamed on this card.
  send({.starting = job.targets.at(target).id});
  try {
    ends.try_emplace(index, job, target, bytes);
    return true;
  } catch (const std::exception&) {
    const auto fail = [error = std::current_exception()]() -> Measurement { std::rethrow_exception(error); };
    run_cases({{{.benchmark = "p2p", .device = job.targets[target].id}, fail}});
    return false;
  }
}

}  // namespace

void p2p(const Job& job) {
  const auto bytes = static_cast<size_t>(job.settings.bytes.value_or(by_mode(job.settings.mode, 8, 64, 256) * kMiB));
  std::map<int, Endpoint> ends;
  for (const TargetPair& indices : job.pairs) {
    if (!start_card(ends, job, indices.first, bytes) || !start_card(ends, job, indices.second, bytes)) return;
    CardPair pair(ends.at(indices.first), ends.at(indices.second), job.settings.mode);
    // A fault may have corrupted the process, so the pairs that are left get a new one.
    if (std::ranges::any_of(run_cases(pair.cases()), reports::has_failed)) return;
    pair.set_direct(false);
  }
}

}  // namespace bench::gpu
