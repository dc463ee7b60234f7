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
class End {
 public:
  End(const Job& job, size_t target, size_t bytes)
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

  /// Judged on this card alone, so that a fault of the path cannot undo itself on the way back.
  void verify_arrival(const End& from, size_t bytes, Measurement& measurement) const {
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

struct Way {
  bool direct = false;
  /// "write", "read" or "both".
  std::string direction;
  /// By a kernel's loads and stores, and not by a copy engine.
  bool by_kernel = false;
  bool latency = false;
};

void copy(const End& from, const End& to, size_t bytes) {
  check(cudaMemcpyPeerAsync(to.target(), to.card.device(), from.source(), from.card.device(), bytes,
                            from.card.stream().get()),
        "cudaMemcpyPeerAsync");
}

void enqueue(const End& own, const End& peer, const Way& way, size_t bytes) {
  const Stream& stream = own.card.stream();
  if (way.by_kernel) {
    const bool reads = way.direction == "read";
    check(launch_copy(stream.get(), bytes, (reads ? own : peer).target(), (reads ? peer : own).source()),
          "copy kernel");
  } else if (way.direction == "write") {
    copy(own, peer, bytes);
  } else {
    stream.record(own.event);
    peer.card.stream().follow(own.event);
    copy(own, peer, bytes);
    copy(peer, own, bytes);
    peer.card.stream().record(peer.event);
    stream.follow(peer.event);
  }
}

/// Without peer access, the driver stages a copy through the host.
class Pair {
 public:
  Pair(End& first, End& second, Mode mode) : ends_{&first, &second}, mode_(mode) {}

  bool can_go_direct() const {
    return std::ranges::all_of(ends_, [this](const End* end) {
      int possible = 0;
      check(cudaDeviceCanAccessPeer(&possible, end->card.device(), other(*end).card.device()),
            "cudaDeviceCanAccessPeer");
      return possible != 0;
    });
  }

  void set_direct(bool direct) {
    if (std::exchange(direct_, direct) == direct) return;
    for (const End* end : ends_) {
      end->card.make_current();
      const int peer = other(*end).card.device();
      check(direct ? cudaDeviceEnablePeerAccess(peer, 0) : cudaDeviceDisablePeerAccess(peer), "switching peer access");
    }
  }

  /// The staged ones come first, so that a hang of the direct path leaves them measured.
  std::vector<NamedCase> cases() {
    std::vector<Way> ways{{false, "write"}, {false, "both"}, {false, "write", false, true}};
    const bool peer_access = can_go_direct();
    if (peer_access)
      ways.insert(
          ways.end(),
          {{true, "write"}, {true, "both"}, {true, "write", true}, {true, "read", true}, {true, "write", false, true}});
    std::vector<NamedCase> all;
    for (const Way& way : ways) {
      for (End* own : ends_) {
        if (way.direction == "both" && own != ends_.front()) continue;
        all.push_back(
            {name_of(*own, way), [this, own, way, peer_access] { return measure_way(*own, way, peer_access); }});
      }
    }
    return all;
  }

 private:
  const End& other(const End& end) const { return &end == ends_.front() ? *ends_.back() : *ends_.front(); }
  size_t bytes_of(const Way& way) const {
    return way.latency ? kLatencyBytes : std::min(ends_.front()->capacity(), ends_.back()->capacity());
  }

  reports::Result name_of(const End& own, const Way& way) const {
    reports::Params params{{"peer", other(own).card.facts().id},
                           {"direction", way.direction},
                           {"method", way.direct ? "direct" : "staged"}};
    if (!way.latency) params["bytes"] = static_cast<int64_t>(bytes_of(way));
    if (way.by_kernel) params["engine"] = "sm";
    return {.benchmark = way.latency ? "p2p_latency" : "p2p",
            .device = own.card.facts().id,
            .params = params,
            .unit = way.latency ? "s" : "B/s"};
  }

  Measurement measure_way(End& own, const Way& way, bool peer_access) {
    const End& peer = other(own);
    const size_t bytes = bytes_of(way);
    set_direct(way.direct);
    for (const End* end : ends_) end->clear();
    own.card.make_current();
    const double work = way.latency ? 1 : static_cast<double>(bytes) * (way.direction == "both" ? 2 : 1);
    Measurement measurement =
        own.card.measure_operation(sampling_for(mode_, 0.15), work, [&] { enqueue(own, peer, way, bytes); });
    for (const End* end : ends_) end->card.stream().wait();
    if (way.direction != "read") peer.verify_arrival(own, bytes, measurement);
    if (way.direction != "write") own.verify_arrival(peer, bytes, measurement);
    for (double& sample : measurement.samples) sample = way.latency ? 1 / sample : sample;
    measurement.details["peer_access"] = peer_access;
    if (const std::string path = own.card.path_to(peer.card); !path.empty()) measurement.details["path"] = path;
    return measurement;
  }

  std::array<End*, 2> ends_;
  Mode mode_;
  bool direct_ = false;
};

}  // namespace

void p2p(const Job& job) {
  const auto bytes = static_cast<size_t>(job.settings.bytes.value_or(by_mode(job.settings.mode, 8, 64, 256) * kMiB));
  std::map<int, End> ends;
  for (const TargetPair& places : job.pairs) {
    // Until a pair names its cases, a fault is laid to the card that was being started.
    for (const int place : {places.first, places.second}) {
      if (ends.contains(place)) continue;
      const auto target = static_cast<size_t>(place);
      send({.starting = job.targets.at(target).id});
      try {
        ends.try_emplace(place, job, target, bytes);
      } catch (const std::exception&) {
        const auto fail = [error = std::current_exception()]() -> Measurement { std::rethrow_exception(error); };
        run_cases({{{.benchmark = "p2p", .device = job.targets[target].id}, fail}});
        return;
      }
    }
    Pair pair(ends.at(places.first), ends.at(places.second), job.settings.mode);
    // A fault may have corrupted the process, so the pairs that are left get a new one.
    if (std::ranges::any_of(run_cases(pair.cases()), reports::has_failed)) return;
    pair.set_direct(false);
  }
}

}  // namespace bench::gpu
