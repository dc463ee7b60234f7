#include "bench/system/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <stdexcept>

#include "bench/system/limits.h"
#include "bench/system/pci.h"
#include "reports/support/text.h"

namespace bench {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;
Bitmap make_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  hwloc_obj_t object = hwloc_get_next_obj_by_type(topology, type, nullptr);
  while (object != nullptr) {
    found.push_back(object);
    object = hwloc_get_next_obj_by_type(topology, type, object);
  }
  return found;
}

std::optional<int> count_of(hwloc_topology_t topology, hwloc_obj_type_t type) {
  const int count = hwloc_get_nbobjs_by_type(topology, type);
  if (count <= 0) return std::nullopt;
  return count;
}

}  // namespace

Topology::Topology(bool with_pci) {
  // These plugins would start OpenCL and GPU drivers, and connect to X displays.
  setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_gl,hwloc_opencl,hwloc_cuda,hwloc_nvml,hwloc_rsmi,hwloc_levelzero", 0);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::runtime_error("hwloc did not start");
  topology_.reset(topology, hwloc_topology_destroy);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (with_pci) {
    for (const hwloc_obj_type_t type : {HWLOC_OBJ_BRIDGE, HWLOC_OBJ_PCI_DEVICE})
      hwloc_topology_set_type_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  if (hwloc_topology_load(topology) != 0) throw std::runtime_error("hwloc could not read the machine");

  const Bitmap bound = make_bitmap();
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_PROCESS) != 0) hwloc_bitmap_fill(bound.get());
  hwloc_bitmap_and(bound.get(), bound.get(), hwloc_topology_get_allowed_cpuset(topology));
  for (hwloc_obj_t thread : objects(topology, HWLOC_OBJ_PU)) {
    if (hwloc_bitmap_isset(bound.get(), thread->os_index) != 0) allowed_.push_back(thread->os_index);
  }
}

reports::Cpu Topology::describe_cpu() const {
  hwloc_topology_t topology = topology_.get();
  reports::Cpu cpu;
  for (hwloc_obj_t package : objects(topology, HWLOC_OBJ_PACKAGE)) {
    if (const char* model = hwloc_obj_get_info_by_name(package, "CPUModel")) cpu.name = reports::trim(model);
  }
  cpu.sockets = count_of(topology, HWLOC_OBJ_PACKAGE);
  cpu.cores = count_of(topology, HWLOC_OBJ_CORE);
  cpu.threads = count_of(topology, HWLOC_OBJ_PU);
  cpu.usable_cores = static_cast<int>(usable_cores().size());
  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE}) {
    int64_t total = 0;
    for (hwloc_obj_t cache : objects(topology, level)) total += static_cast<int64_t>(cache->attr->cache.size);
    if (total > 0) cpu.last_level_cache_bytes = total;
  }
  for (hwloc_obj_t node : objects(topology, HWLOC_OBJ_NUMANODE)) {
    cpu.numa_nodes.push_back({static_cast<int>(node->os_index), hwloc_bitmap_weight(node->cpuset),
                              static_cast<int64_t>(node->total_memory)});
  }
  return cpu;
}

int64_t Topology::memory_bytes() const {
  return static_cast<int64_t>(hwloc_get_root_obj(topology_.get())->total_memory);
}

std::vector<reports::BusCard> Topology::nvidia_cards() const {
  constexpr unsigned kNvidia = 0x10DE;
  constexpr unsigned kDisplayClass = 0x03;
  const auto address_of = [](const auto& pci) { return pci_address(pci.domain, pci.bus, pci.dev, pci.func); };
  std::vector<reports::BusCard> cards;
  for (hwloc_obj_t device : objects(topology_.get(), HWLOC_OBJ_PCI_DEVICE)) {
    const auto& pci = device->attr->pcidev;
    if (pci.vendor_id != kNvidia || pci.class_id >> 8U != kDisplayClass) continue;
    reports::BusCard& card = cards.emplace_back(reports::BusCard{address_of(pci)});
    for (hwloc_obj_t above = device->parent; above->type == HWLOC_OBJ_BRIDGE; above = above->parent) {
      if (above->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI)
        card.bridges.insert(card.bridges.begin(), address_of(above->attr->bridge.upstream.pci));
    }
    hwloc_const_nodeset_t near = hwloc_get_non_io_ancestor_obj(topology_.get(), device)->nodeset;
    if (hwloc_bitmap_weight(near) == 1) card.numa_node = hwloc_bitmap_first(near);
  }
  return cards;
}

std::vector<unsigned> Topology::usable_cores() const {
  std::vector<unsigned> cores;
  std::set<hwloc_obj_t> taken;
  for (const unsigned index : allowed_) {
    hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(topology_.get(), index);
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology_.get(), HWLOC_OBJ_CORE, thread);
    if (core == nullptr) core = thread;
    if (taken.insert(core).second) cores.push_back(index);
  }
  if (cores.empty()) return {0};
  const auto quota = static_cast<size_t>(cgroup_limits().cpus.value_or(static_cast<double>(cores.size())));
  std::vector<unsigned> thinned(std::clamp<size_t>(quota, 1, cores.size()));
  for (size_t i = 0; i < thinned.size(); ++i) thinned[i] = cores[i * cores.size() / thinned.size()];
  return thinned;
}

void Topology::pin_this_thread(unsigned hardware_thread) const {
  const Bitmap only = make_bitmap();
  hwloc_bitmap_only(only.get(), hardware_thread);
  hwloc_set_cpubind(topology_.get(), only.get(), HWLOC_CPUBIND_THREAD);
}

bool Topology::bind_to_node(int node) const {
  hwloc_obj_t object = hwloc_get_numanode_obj_by_os_index(topology_.get(), static_cast<unsigned>(node));
  if (object == nullptr) return false;
  const Bitmap nearby = make_bitmap();
  for (const unsigned index : allowed_) {
    if (hwloc_bitmap_isset(object->cpuset, index) != 0) hwloc_bitmap_set(nearby.get(), index);
  }
  return hwloc_bitmap_iszero(nearby.get()) == 0 &&
         hwloc_set_cpubind(topology_.get(), nearby.get(), HWLOC_CPUBIND_THREAD) == 0;
}

}  // namespace bench
