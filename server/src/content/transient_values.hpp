#pragma once

#include "content/state.hpp"
#include "store/record.hpp"

namespace tandem::content {

/// The values that the content gives to transient properties. No save holds them, so each load adds them again.
class TransientValues {
 public:
  /// `content` may be null. Its items must have their keys, and outlive this.
  TransientValues(const Schema& schema, dedicated::Content* content);

  void add_to(store::LoadedEntity& entity);

 private:
  bool is_transient(const NamedValue& value) const { return schema_.find(value.name)->options.transient; }

  const Schema& schema_;
  std::unordered_map<std::uint64_t, const Entry*> entries_;  ///< Those that give any, by ID or else by key.
  std::mt19937 random_;
};

}  // namespace tandem::content
