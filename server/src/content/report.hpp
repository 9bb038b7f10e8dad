#pragma once

#include <map>
#include <string>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/log.hpp>

namespace tandem::content {

/// Findings about many entities, as a few lines. Each finding names the first entities that it concerns.
class Findings {
 public:
  /// `advice` follows the names. Only the first that is given for a finding counts.
  void add(const std::string& finding, const std::string& who, const std::string& advice = {});
  bool empty() const { return findings_.empty(); }
  std::vector<std::string> lines() const;

 private:
  struct Finding {
    std::vector<std::string> named;
    std::uint64_t unnamed = 0;
    std::string advice;
  };
  std::map<std::string, Finding> findings_;
};

/// What a start does to a saved world.
struct Report {
  Findings changes;
  Findings warnings;
  Findings refusals;  ///< With any, it does nothing.
};

/// Logs each change and warning after `prefix`.
void log_changes(const Report& report, const LogCallback& log, const std::string& prefix);
void require_no_refusal(const Report& report);

/// "entity 17", or "entity 17 of user 42".
std::string label_of(EntityId id, UserId user);

}  // namespace tandem::content
