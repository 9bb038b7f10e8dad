#pragma once

#include <memory>
#include <vector>

#include <tandem/entity.hpp>

namespace tandem::motion {

inline const TypeInfo& type_of(const Entity& entity) { return *entity.schema().find_type(entity.type()); }

/// An entity's values at one moment, or its absence. A rollback saves thousands, so numbers are copied as one block.
class EntityState {
 public:
  /// Null is absence. Large values that are as in `similar` are shared with it.
  void save(const Entity* entity, const EntityState* similar = nullptr);
  /// Gives the entity these values and no others. Nothing may be observing it.
  void load(Entity& entity) const;

  bool exists() const { return layout_ != nullptr; }
  ClientId owner() const { return owner_; }
  /// As Entity::find_value().
  const void* find_value(PropertyId id) const;
  Property get(const PropertyInfo& info) const;
  /// As Entity::for_each_value().
  template <class Visit>
  void for_each_value(Visit visit) const {
    auto large = large_.begin();
    for (const detail::Column& column : layout_->columns)
      visit(*column.info, is_fixed(column.kind) ? &fixed_[column.offset] : (large++)->data());
  }
  bool has_same_numbers(const EntityState& other) const { return fixed_ == other.fixed_; }

 private:
  const Property* find_large(PropertyId id) const;

  std::shared_ptr<const detail::Layout> layout_;
  ClientId owner_;
  std::vector<std::byte> fixed_;
  std::vector<Property> large_;  // In the order of the columns.
};

}  // namespace tandem::motion
