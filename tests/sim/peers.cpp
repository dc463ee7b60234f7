#include "tests/sim/peers.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

#include "reports/gpu/expected_rates.h"
#include "reports/support/units.h"

namespace sim {
namespace {

// Round figures that make reports plausible, and measure nothing.
constexpr double kDirectShare = 0.82;
constexpr double kStagedShare = 0.68;
constexpr double kDirectLatency = 2e-6;
constexpr double kStagedLatency = 11e-6;
constexpr double kBridgeRate = 56e9;

bool has_peer_fault(const Card& card) { return card.fault == Fault::p2p_hang || card.fault == Fault::p2p_corrupt; }

bool share_nvlink(const Card& from, const Card& to) { return from.nvlink && from.nvlink == to.nvlink; }

double wire_of(const Card& card) {
  const double own = reports::pcie_limit(card.pcie_gen, card.pcie_width).value_or(0);
  return card.behind_chipset ? std::min(own, reports::pcie_limit(kChipsetGen, kChipsetWidth).value_or(0)) : own;
}

}  // namespace

bool can_reach(const Card& from, const Card& to) {
  const bool consumer = from.spec.name.starts_with("GeForce") || to.spec.name.starts_with("GeForce");
  return has_peer_fault(from) || has_peer_fault(to) || share_nvlink(from, to) ||
         (!consumer && from.spec.name == to.spec.name);
}

double peer_rate(const Card& from, const Card& to, bool direct) {
  if (direct && share_nvlink(from, to))
    return kDirectShare * (from.spec.nvlink_gb_s ? *from.spec.nvlink_gb_s * 1e9 : kBridgeRate);
  return std::min(wire_of(from), wire_of(to)) * (direct ? kDirectShare : kStagedShare);
}

bool cross_direct_path(const Card& from, const Card& to) {
  if (from.fault == Fault::p2p_hang || to.fault == Fault::p2p_hang) hang();
  return from.fault == Fault::p2p_corrupt || to.fault == Fault::p2p_corrupt;
}

void copy_to_peer(void* to, Device& target, const void* from, Device& source, size_t bytes, Stream& stream) {
  const Location there = require_device(to, bytes, "the target of a peer copy");
  const Location here = require_device(from, bytes, "the source of a peer copy");
  if (&there.allocation->device() != &target || &here.allocation->device() != &source)
    violation(cudaErrorInvalidValue, "a peer copy names the wrong card for its memory");
  const bool direct = source.peers.contains(&target);
  const auto run = [=, &source, &target] {
    suffer_fault(source, Work::copy);
    suffer_fault(target, Work::copy);
    const bool corrupted =
        (direct && cross_direct_path(source.card, target.card)) || source.card.strikes(Fault::wrong_result, Work::copy);
    // A repeat between unchanged arrays changes nothing.
    static std::map<std::tuple<void*, const void*, size_t>, std::pair<uint64_t, uint64_t>> done;
    const auto versions = [&] { return std::pair(there.allocation->version(), here.allocation->version()); };
    if (const auto last = done.find({to, from, bytes}); last != done.end() && last->second == versions()) return false;
    std::byte* arrived = there.allocation->write(there.offset, bytes);
    std::memcpy(arrived, here.allocation->read(here.offset, bytes), bytes);
    if (corrupted) arrived[bytes / 2] ^= std::byte{1};
    done[{to, from, bytes}] = versions();
    return false;
  };
  stream.enqueue({(direct ? kDirectLatency : kStagedLatency) +
                      static_cast<double>(bytes) / peer_rate(source.card, target.card, direct),
                  run});
}

}  // namespace sim
