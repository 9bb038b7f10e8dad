#pragma once

#include <functional>

#include <tandem/entity.hpp>
#include <tandem/stats.hpp>

#include "wire/catalog.hpp"
#include "wire/chunk.hpp"

namespace tandem::replication {

/// Counts the bytes of values by property and by entity type.
class Itemizer {
 public:
  explicit Itemizer(const wire::Catalog& catalog) : catalog_(catalog) {}

  bool is_on() const { return on_; }
  void turn(bool on) { on_ = on; }

  void add(const Entity& entity, std::uint32_t property, double bytes);
  /// A chunk's tuples, at what their symbols cost under these codes.
  void add(const wire::ChunkHeader& header, const wire::PageTuples& tuples, const wire::Snapshots& snapshots,
           const wire::Codebook& book, const std::function<const Entity*(unsigned index)>& entity_at);

  std::vector<ByteCount> by_property() const;
  std::vector<ByteCount> by_type() const;

 private:
  const wire::Catalog& catalog_;
  bool on_ = false;
  std::vector<std::uint32_t> property_of_word_;
  std::vector<double> properties_;
  std::vector<double> types_;
  wire::TupleBatch batch_;
};

}  // namespace tandem::replication
