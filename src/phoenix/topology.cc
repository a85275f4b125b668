#include "phoenix/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <utility>

#include "kit/error.h"

namespace phoenix {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap empty_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

}  // namespace

Topology::Topology() : hwloc_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) kit::fail_to("start", "hwloc");
  hwloc_.reset(machine);
  // Asking each processor about itself, and about all its parts, would take longer than a small
  // job.
  hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_all_types_filter(machine, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(machine, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(machine, HWLOC_OBJ_L2CACHE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(machine) != 0) kit::fail_to("read", "this machine's topology");

  const Bitmap allowed = empty_bitmap();
  if (hwloc_get_cpubind(machine, allowed.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_fill(allowed.get());
  }
  std::vector<hwloc_obj_t> units;
  hwloc_obj_t unit = nullptr;
  while ((unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit)) != nullptr) {
    if (hwloc_bitmap_isset(allowed.get(), unit->os_index) != 0) units.push_back(unit);
  }
  if (units.empty()) kit::fail("hwloc finds no processor that this process may use");

  const auto rank_in_core = [](hwloc_obj_t pu) {
    return pu->parent->type == HWLOC_OBJ_CORE ? pu->sibling_rank : 0;
  };
  std::stable_sort(units.begin(), units.end(),
                   [&](auto* a, auto* b) { return rank_in_core(a) < rank_in_core(b); });
  for (hwloc_obj_t pu : units)
    processors_.push_back({pu->os_index, hwloc_bitmap_first(pu->nodeset)});

  hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L2CACHE, units.front());
  if (cache != nullptr && cache->attr->cache.size > 0) cache_bytes_ = cache->attr->cache.size;
}

std::optional<int> Topology::node_of(const void* address) const {
  const Bitmap nodes = empty_bitmap();
  hwloc_get_area_memlocation(hwloc_.get(), address, 1, nodes.get(), HWLOC_MEMBIND_BYNODESET);
  const int node = hwloc_bitmap_first(nodes.get());
  return node >= 0 ? std::optional(node) : std::nullopt;
}

unsigned Topology::current_processor() const {
  const Bitmap here = empty_bitmap();
  hwloc_get_last_cpu_location(hwloc_.get(), here.get(), HWLOC_CPUBIND_THREAD);
  return hwloc_bitmap_first(here.get());
}

void Topology::bind(pthread_t thread, std::span<const Processor> to) const {
  const Bitmap set = empty_bitmap();
  for (const Processor& processor : to) hwloc_bitmap_set(set.get(), processor.id);
  hwloc_set_thread_cpubind(hwloc_.get(), thread, set.get(), 0);
}

std::optional<int> processor_quota(const std::filesystem::path& root) {
  std::optional<int> least;
  // "max" and -1 mean no quota.
  const auto consider = [&](std::istream& quota_file, std::istream& period_file) {
    long quota = 0;
    long period = 0;
    if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0 || period <= 0) return;
    const int processors = static_cast<int>((quota + period - 1) / period);
    least = std::min(least.value_or(processors), processors);
  };
  const std::filesystem::path cgroups = root / "sys/fs/cgroup";

  std::filesystem::path group;
  std::ifstream membership(root / "proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (line.starts_with("0::/")) group = line.substr(4);
  }
  for (;; group = group.parent_path()) {  // Each group above ours limits us too.
    std::ifstream both(cgroups / group / "cpu.max");
    consider(both, both);
    if (!group.has_relative_path()) break;
  }

  std::ifstream quota_v1(cgroups / "cpu/cpu.cfs_quota_us");
  std::ifstream period_v1(cgroups / "cpu/cpu.cfs_period_us");
  consider(quota_v1, period_v1);
  return least;
}

}  // namespace phoenix
