#pragma once

// What the server knows of one entity beyond its values.

#include <algorithm>
#include <memory>

#include <tandem/entity.hpp>

#include "replication/network_index.hpp"
#include "wire/format.hpp"
#include "wire/record.hpp"

namespace tandem::replication {

using wire::Life;

/// When an entity last changed in each way. What has not changed since its creation has no entry.
class ChangeTicks {
 public:
  /// In place of a property: one was added or removed, or the owner changed.
  static constexpr std::uint32_t shape = none - 1;
  static constexpr std::uint32_t owner = none;

  bool empty() const { return change_ticks_.empty(); }
  Tick of(std::uint32_t property) const {
    const auto found = find(property);
    return found != change_ticks_.end() && found->property == property ? found->tick : 0;
  }
  Tick latest() const { return empty() ? 0 : std::ranges::max(change_ticks_, {}, &ChangeTick::tick).tick; }

  void set(std::uint32_t property, Tick tick) {
    change_ticks_.reserve(2);  // Few properties change alone.
    const auto found = change_ticks_.begin() + (find(property) - change_ticks_.cbegin());
    if (found != change_ticks_.end() && found->property == property) {
      found->tick = tick;
    } else {
      change_ticks_.insert(found, {property, tick});
    }
  }
  void erase(std::uint32_t property) {
    if (of(property) == 0) return;
    change_ticks_.erase(find(property));
    if (empty()) change_ticks_.shrink_to_fit();
  }

 private:
  struct ChangeTick {
    std::uint32_t property;
    Tick tick;
  };
  std::vector<ChangeTick>::const_iterator find(std::uint32_t property) const {
    return std::ranges::lower_bound(change_ticks_, property, {}, &ChangeTick::property);
  }

  std::vector<ChangeTick> change_ticks_;
};

/// How the entities of one layout fill their tuples.
struct TupleLayout {
  struct Field {
    const wire::Format* format;
    /// The bits of Change::dirty() to read it for. Real numbers are read always, to save a branch.
    std::uint64_t dirty;
    std::uint32_t first_word;
    std::uint32_t offset;  ///< In the entity's values.
    AudienceMask audience;
    Kind kind;
  };

  bool has(std::uint32_t property) const { return std::ranges::binary_search(properties, property); }

  std::uint64_t dirty = 0;  ///< The bits of Change::dirty() that need nothing but a new tuple.
  std::vector<Field> fields;
  std::vector<wire::WordInfo> columns;
  wire::PropertySet properties;
  std::size_t changing = 0;  ///< How many properties were known to change, on any entity, when it was made.
};

/// What a record is written from: an entity, as one client may see it.
struct RecordSource {
  Life life;
  const Entity* entity = nullptr;  ///< Null if it left the client's view.
  const ChangeTicks* change_ticks = nullptr;
  const TupleLayout* tuple_layout = nullptr;  ///< If it has a tuple. The properties in that have no change ticks.
  std::uint32_t slot = none;                  ///< `none` if it is destroyed or left.
  AudienceMask audience_mask = 0;
};

/// A destroyed entity, kept until every client that saw it has its final values.
struct Remains {
  std::shared_ptr<const Entity> entity;
  ChangeTicks change_ticks;
  Life life;
  Tick destroyed_at;

  RecordSource source(AudienceMask audience_mask) const {
    return {life, entity.get(), &change_ticks, nullptr, none, audience_mask};
  }
};

}  // namespace tandem::replication
