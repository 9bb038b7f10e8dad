#pragma once

// The untyped form of every callback of an EntityManager.

#include <cstdint>
#include <functional>
#include <vector>

#include <tandem/property.hpp>
#include <tandem/schema.hpp>

namespace tandem {

/// Why an entity is gone.
enum class Removal : std::uint8_t {
  destroyed,
  left_view,  ///< It may live on at the server, and come back.
};

namespace detail {

enum class NoticeKind : std::uint8_t { created, destroyed, owner, changed, group, added, replaced, removed };

/// One thing that happened to an entity, queued until its callbacks can run.
struct Notice {
  NoticeKind kind = NoticeKind::created;
  Entity* entity = nullptr;
  const PropertyInfo* property = nullptr;
  Property old{};    ///< Of the property or element; for a group, a list with each member's.
  Property key{};    ///< Of an element; a uint64 in a list.
  Property value{};  ///< Of an element.
  ClientId old_owner{};
  Removal removal = Removal::destroyed;
  bool in_place = false;  ///< A collection was edited, and `old` is there only if a subscriber asked for it.
};

/// Which notices a subscription wants.
struct NoticeFilter {
  NoticeKind kind = NoticeKind::created;
  std::vector<PropertyId> properties{};
  bool needs_old = false;  ///< Costs a copy when a collection is edited.
};

using NoticeCallback = std::function<void(const Notice&)>;

}  // namespace detail
}  // namespace tandem
