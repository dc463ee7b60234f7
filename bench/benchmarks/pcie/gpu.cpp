#include <algorithm>
#include <deque>
#include <future>

#include "bench/cuda/card.h"
#include "bench/system/limits.h"
#include "bench/worker/worker.h"
#include "kernels/common/errors.h"
#include "kernels/common/host_buffer.h"
#include "kernels/common/pattern.h"
#include "reports/support/units.h"

namespace bench::gpu {
namespace {

using namespace kernels::cuda;
using reports::kKiB;
using reports::kMiB;

constexpr size_t kAllAtOnceBytes = 32 * kMiB;

struct Transfer {
  /// "h2d", "d2h" or "both".
  std::string direction;
  bool pinned = true;
  size_t bytes = 0;

  bool uploads() const { return direction != "d2h"; }
  bool downloads() const { return direction != "h2d"; }
  double bytes_moved() const {
    if (direction == "both") return 2 * static_cast<double>(bytes);
    return static_cast<double>(bytes);
  }
  reports::Params params() const {
    const char* host_memory = pinned ? "pinned" : "pageable";
    return {{"direction", direction}, {"host_memory", host_memory}, {"bytes", static_cast<int64_t>(bytes)}};
  }
};

size_t whole_pages(size_t bytes) { return bytes / (4 * kKiB) * (4 * kKiB); }

/// Halves the request until it is granted: WSL and containers limit pinned memory.
PinnedBuffer pin_up_to(size_t bytes) {
  for (;; bytes /= 2) {
    try {
      return PinnedBuffer(bytes);
    } catch (const kernels::Unavailable&) {
      if (bytes <= 2 * kMiB) throw;
    }
  }
}

size_t shrunk_to_fit(const Card& card, size_t bytes) {
  card.bind_to_numa_node();
  while (bytes > kMiB && (2 * bytes > card.usable_memory() || 8 * bytes > static_cast<size_t>(available_memory())))
    bytes /= 2;
  return bytes;
}

/// Buffers for copies to and from one card. Each has a half for uploads and a half for downloads.
class Link {
 public:
  Link(const Job& job, size_t target, size_t max_bytes)
      : card_(job, target),
        pinned_(pin_up_to(2 * shrunk_to_fit(card_, max_bytes))),
        pageable_(pinned_.bytes().size()),
        device_(pinned_.bytes().size()) {}

  Card& card() { return card_; }
  size_t capacity() const { return device_.size() / 2; }

  /// Puts a fresh pattern at the source of the transfer, and something else at its target.
  void prepare(const Transfer& transfer) {
    card_.make_current();
    kernels::write_pattern(outbound(transfer), ++seed_);
    card_.stream().poison(device_.data(), transfer.bytes);
    if (transfer.downloads()) card_.stream().upload(device_.data() + capacity(), outbound(transfer));
    card_.stream().wait();
  }

  void enqueue(const Transfer& transfer) const {
    const Stream& stream = card_.stream();
    if (transfer.direction == "h2d") return stream.upload(device_.data(), outbound(transfer));
    if (transfer.direction == "d2h") return stream.download(inbound(transfer), device_.data() + capacity());
    stream.record(fork_);
    second_stream_.wait_for_event(fork_);
    // A pageable copy blocks its caller, so the second direction needs a thread as well as a stream.
    auto download = std::async(transfer.pinned ? std::launch::deferred : std::launch::async,
                               [&] { second_stream_.download(inbound(transfer), device_.data() + capacity()); });
    stream.upload(device_.data(), outbound(transfer));
    download.get();
    second_stream_.record(join_);
    stream.wait_for_event(join_);
  }

  void verify(const Transfer& transfer, Measurement& measurement) const {
    card_.make_current();
    card_.stream().wait();
    if (transfer.downloads())
      measurement.verify(kernels::matches_pattern(inbound(transfer), seed_), "bytes changed on the way from the card");
    if (!transfer.uploads()) return;
    card_.stream().download(inbound(transfer), device_.data());
    card_.stream().wait();
    measurement.verify(kernels::matches_pattern(inbound(transfer), seed_),
                       "bytes changed on the way to the card and back");
  }

 private:
  std::span<std::byte> host(const Transfer& transfer) const {
    return transfer.pinned ? pinned_.bytes() : pageable_.bytes();
  }
  std::span<std::byte> outbound(const Transfer& transfer) const { return host(transfer).first(transfer.bytes); }
  std::span<std::byte> inbound(const Transfer& transfer) const {
    return host(transfer).subspan(capacity(), transfer.bytes);
  }

  Card card_;
  PinnedBuffer pinned_;
  kernels::HostBuffer pageable_;
  DeviceBuffer device_;
  Stream second_stream_;
  Event fork_, join_;
  uint64_t seed_ = 0;
};

Measurement measure_alone(Link& link, const Transfer& transfer, Mode mode) {
  link.prepare(transfer);
  Measurement measurement =
      link.card().measure_operation(sampling_for(mode, 0.4), transfer.bytes_moved(), [&] { link.enqueue(transfer); });
  if (transfer.direction == "h2d" && transfer.pinned && transfer.bytes == link.capacity()) {
    // An idle link drops to a lower speed, so it is kept busy while its state is read.
    for (int i = 0; i < 8; ++i) link.enqueue(transfer);
    link.card().report_link();
  }
  link.verify(transfer, measurement);
  return measurement;
}

/// From small copies up to `max_bytes`.
std::vector<size_t> sweep_sizes(size_t max_bytes, Mode mode) {
  std::vector<size_t> sizes;
  for (size_t bytes = by_mode(mode, 256, 4, 4) * kKiB; bytes < max_bytes; bytes *= by_mode(mode, 256, 8, 4))
    sizes.push_back(bytes);
  sizes.push_back(max_bytes);
  return sizes;
}

void sweep(const Job& job) {
  const Mode mode = job.settings.mode;
  const auto requested = static_cast<size_t>(job.settings.bytes.value_or(by_mode(mode, 64, 64, 256) * kMiB));
  Link link(job, 0, whole_pages(requested));
  std::vector<Case> cases;
  for (const bool pinned : {true, false}) {
    for (const char* direction : {"h2d", "d2h", "both"}) {
      const bool needs_thread = !pinned && direction == std::string_view("both");
      for (const size_t bytes : sweep_sizes(link.capacity(), mode)) {
        // Starting the second thread would take longer than a small copy.
        if (needs_thread && bytes < std::min<size_t>(16 * kMiB, link.capacity())) continue;
        const Transfer transfer{.direction = direction, .pinned = pinned, .bytes = bytes};
        cases.push_back({transfer.params(), [&, transfer] { return measure_alone(link, transfer, mode); }});
      }
    }
  }
  run_cases(job, cases);
}

/// Keeps a card copying for as long as `top_up` is called.
class Traffic {
 public:
  Traffic(Link& link, Transfer transfer) : link_(link), transfer_(std::move(transfer)) {}
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic() { cudaStreamSynchronize(link_.card().stream().get()); }

  /// Leaves enough copies queued to outlast a step of the measured card, even on a link eight times as fast.
  void top_up() {
    constexpr size_t kQueued = 10;
    link_.card().make_current();
    while (!queued_.empty() && queued_.front().is_complete()) queued_.pop_front();
    while (queued_.size() < kQueued) {
      link_.enqueue(transfer_);
      link_.card().stream().record(queued_.emplace_back());
    }
  }

 private:
  Link& link_;
  Transfer transfer_;
  std::deque<Event> queued_;
};

/// One card's rate while every other card copies too, which shows a shared bridge or too little host memory bandwidth.
Measurement measure_under_contention(std::deque<Link>& links, Link& measured, const Transfer& transfer, Mode mode) {
  measured.prepare(transfer);
  const Event start;
  const Event stop;
  std::deque<Traffic> others;
  for (Link& link : links) {
    if (&link != &measured) others.emplace_back(link, transfer);
  }
  Card& card = measured.card();
  Measurement measurement = card.measure_step(sampling_for(mode, 0.2), [&] {
    for (Traffic& other : others) other.top_up();
    card.make_current();
    card.stream().record(start);
    measured.enqueue(transfer);
    card.stream().record(stop);
    card.take_reading();
    return Timed{stop.seconds_since(start), transfer.bytes_moved()};
  });
  measured.verify(transfer, measurement);
  return measurement;
}

void all_at_once(const Job& job) {
  std::deque<Link> links;
  const auto requested = static_cast<size_t>(job.settings.bytes.value_or(kAllAtOnceBytes));
  size_t bytes = std::min(kAllAtOnceBytes, whole_pages(requested));
  for (size_t target = 0; target < job.targets.size(); ++target)
    bytes = links.emplace_back(job, target, bytes).capacity();
  std::vector<Case> cases;
  for (const char* direction : {"h2d", "d2h"}) {
    for (size_t target = 0; target < links.size(); ++target) {
      const Transfer transfer{.direction = direction, .pinned = true, .bytes = bytes};
      reports::Params params = transfer.params();
      params["cards"] = std::ssize(links);
      cases.push_back({params,
                       [&, transfer, target] {
                         return measure_under_contention(links, links[target], transfer, job.settings.mode);
                       },
                       target});
    }
  }
  run_cases(job, cases);
}

}  // namespace

void pcie(const Job& job) {
  if (job.targets.size() == 1) {
    sweep(job);
  } else {
    all_at_once(job);
  }
}

}  // namespace bench::gpu
