#include "config/cores.hpp"

#ifdef __linux__
#include <sched.h>
#endif

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <thread>

namespace tandem::dedicated {
namespace {

std::int64_t cores_to_run_on() {
#ifdef __linux__
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::thread::hardware_concurrency();
}

// It rounds down, since a process that overdraws its quota is stopped for the rest of the period. With no quota,
// cgroup v2 says "max" and v1 says -1.
std::optional<std::int64_t> cores_in_quota(const std::string& folder) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream v2(folder + "/cpu.max"); v2) {
    v2 >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

int usable_cores(const std::string& cgroup_folder) {
  const std::int64_t cores = cores_to_run_on();
  return static_cast<int>(std::max<std::int64_t>(std::min(cores, cores_in_quota(cgroup_folder).value_or(cores)), 1));
}

}  // namespace tandem::dedicated
