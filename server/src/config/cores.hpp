#pragma once

#include <string>

namespace tandem::dedicated {

/// How many cores this process can keep busy: those that it may run on, or its container's CPU quota if that is less.
int usable_cores(const std::string& cgroup_folder = "/sys/fs/cgroup");

}  // namespace tandem::dedicated
