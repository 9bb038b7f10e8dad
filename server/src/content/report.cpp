#include "content/report.hpp"

#include "store/failure.hpp"

namespace tandem::content {

void Findings::add(const std::string& finding, const std::string& who, const std::string& advice) {
  constexpr std::size_t most_named = 10;
  Finding& known = findings_[finding];
  if (known.named.empty()) known.advice = advice;
  if (known.named.size() < most_named)
    known.named.push_back(who);
  else
    ++known.unnamed;
}

std::vector<std::string> Findings::lines() const {
  std::vector<std::string> lines;
  for (const auto& [text, finding] : findings_) {
    std::string& line = lines.emplace_back(text);
    for (const std::string& name : finding.named) line.append(&name == finding.named.data() ? ": " : ", ").append(name);
    if (finding.unnamed > 0) line.append(" and ").append(std::to_string(finding.unnamed)).append(" more");
    if (!finding.advice.empty()) line.append("; ").append(finding.advice);
  }
  return lines;
}

void log_changes(const Report& report, const LogCallback& log, const std::string& prefix) {
  if (!log) return;
  for (const std::string& line : report.changes.lines()) log(LogLevel::info, prefix + line);
  for (const std::string& line : report.warnings.lines()) log(LogLevel::warning, prefix + line);
}

void require_no_refusal(const Report& report) {
  std::string all;
  for (const std::string& line : report.refusals.lines()) all.append(all.empty() ? "" : ". Also, ").append(line);
  if (!all.empty()) throw store::Failure(ErrorCode::refused, all + ". The store is unchanged");
}

std::string label_of(EntityId id, UserId user) {
  return dedicated::label_of(id) + (user ? " of user " + std::to_string(user.value()) : "");
}

}  // namespace tandem::content
