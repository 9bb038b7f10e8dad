#pragma once

// What the server knows of one entity beyond its values.

#include <algorithm>
#include <memory>

#include <tandem/entity.hpp>

#include "replication/seats.hpp"
#include "wire/format.hpp"
#include "wire/record.hpp"

namespace tandem::replication {

using wire::Life;

/// When an entity last changed in each way. What has not changed since its creation has no stamp.
class Stamps {
 public:
  /// In place of a property: one was added or removed, or the owner changed.
  static constexpr std::uint32_t shape = none - 1;
  static constexpr std::uint32_t owner = none;

  bool empty() const { return stamps_.empty(); }
  Tick of(std::uint32_t property) const {
    const auto found = find(property);
    return found != stamps_.end() && found->property == property ? found->tick : 0;
  }
  void warm() const { prefetch(stamps_.data()); }
  Tick latest() const { return empty() ? 0 : std::ranges::max(stamps_, {}, &Stamp::tick).tick; }

  void set(std::uint32_t property, Tick tick) {
    const auto found = stamps_.begin() + (find(property) - stamps_.cbegin());
    if (found != stamps_.end() && found->property == property) {
      found->tick = tick;
    } else {
      stamps_.insert(found, {property, tick});
    }
  }
  void erase(std::uint32_t property) {
    if (of(property) != 0) stamps_.erase(find(property));
  }

 private:
  struct Stamp {
    std::uint32_t property;
    Tick tick;
  };
  std::vector<Stamp>::const_iterator find(std::uint32_t property) const {
    return std::ranges::lower_bound(stamps_, property, {}, &Stamp::property);
  }

  std::vector<Stamp> stamps_;
};

/// How the entities of one layout fill their rows.
struct RowPlan {
  struct Field {
    const wire::Format* format;
    std::uint64_t
        dirty;  ///< The bits of Change::dirty() to read it for. Real numbers are read always, to save a branch.
    std::uint32_t first_word;
    std::uint32_t offset;  ///< In the entity's values.
    Reach audience;
    Kind kind;
  };

  bool has(std::uint32_t property) const { return std::ranges::binary_search(properties, property); }

  std::uint64_t dirty = 0;  ///< The bits of Change::dirty() that need nothing but a new row.
  std::vector<Field> fields;
  std::vector<wire::Column> columns;
  wire::PropertySet properties;
  std::size_t lively = 0;  ///< How many properties were known to change when it was made.
};

/// An entity as one client is to be told of it.
struct Subject {
  Life life;
  const Entity* entity = nullptr;  ///< Null if it left the client's view.
  const Stamps* stamps = nullptr;
  const RowPlan* plan = nullptr;  ///< If it has a row. The properties in a row have no stamps.
  std::uint32_t slot = none;      ///< `none` if it is destroyed or left.
  Reach reach = 0;
};

/// A destroyed entity, kept until every client that saw it has its final values.
struct Remains {
  std::shared_ptr<const Entity> entity;
  Stamps stamps;
  Life life;

  Subject subject(Reach reach) const { return {life, entity.get(), &stamps, nullptr, none, reach}; }
};

}  // namespace tandem::replication
