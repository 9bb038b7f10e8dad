#pragma once

// The three-way merge of what the files said at the last start, what they say now, and what play has made of it.

#include <functional>

#include "content/entry.hpp"

namespace tandem::content {

/// What the files say about one entity: its entry's own values, and its type's defaults.
struct Description {
  const Row& values;
  const Row& defaults;

  const Property* find(std::string_view name) const;
};

/// Changes `saved`, and calls `on_change` with each name. A value that the entry now gives replaces whatever play has
/// made of it, and a map does so key by key. A changed default, or a value that the entry no longer gives, takes effect
/// only where play has left the old one. With `removes`, a value that nothing gives any more is removed there too.
void merge(const Schema& schema, const Description& before, const Description& now, bool removes, Row& saved,
           const std::function<void(const std::string&)>& on_change);

/// Where an action keeps the place that it wanders around, in the property of this name.
inline std::string home_of(std::string_view position) { return std::string("tandem.home.").append(position); }

}  // namespace tandem::content
