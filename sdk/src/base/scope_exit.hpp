#pragma once

#include <utility>

namespace tandem::detail {

/// Restores state even if a game's callback throws.
template <class F>
class ScopeExit {
 public:
  explicit ScopeExit(F restore) : restore_(std::move(restore)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { restore_(); }

 private:
  F restore_;
};

}  // namespace tandem::detail
