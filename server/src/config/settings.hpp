#pragma once

#include <vector>

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// One thing that an operator can set: as `tick_rate` in a file, as TANDEM_TICK_RATE or as --tick-rate.
struct Setting {
  std::string key;
  std::string value_name;  ///< For the help. Empty for a switch.
  std::string help;
  /// `folder` is what a relative path starts from.
  std::function<Status(Config&, const std::string& text, const std::string& folder)> apply;
};

const std::vector<Setting>& all_settings();
std::string flag_of(const Setting& setting);
std::string variable_of(const Setting& setting);

Result<std::uint64_t> whole_number(const std::string& text, std::uint64_t least, std::uint64_t most);
/// Resolves a relative path against the folder. A URL stays as it is.
std::string locate(const std::string& folder, const std::string& path_or_url);

}  // namespace tandem::dedicated
