#pragma once

#include <functional>

#include <tandem/entity.hpp>
#include <tandem/stats.hpp>

#include "wire/catalog.hpp"
#include "wire/chunk.hpp"

namespace tandem::replication {

/// Counts the bytes of values by property and by entity type. A counted client cannot share encodings with others and
/// costs several times as much, so in a large game only a few are counted in each tick, and they stand for all.
class Itemizer {
 public:
  explicit Itemizer(const wire::Catalog& catalog) : catalog_(catalog) {}

  bool is_wanted() const { return is_wanted_; }
  void want(bool wanted) { is_wanted_ = wanted; }
  /// How many of the clients to count in a tick. `in_view` is the sum of their views' sizes.
  static std::size_t sample_size(std::size_t clients, std::size_t in_view);

  /// Counts each byte from now on this many times. 0 turns it off.
  void set_weight(double weight) { weight_ = weight; }
  bool is_on() const { return weight_ > 0; }

  void add(const Entity& entity, std::uint32_t property, double bytes);
  /// A chunk's tuples, at what their symbols cost under these codes.
  void add(const wire::ChunkHeader& header, const wire::PageTuples& tuples, const wire::Snapshots& snapshots,
           const wire::Codebook& book, const std::function<const Entity*(unsigned index)>& entity_at);

  std::vector<ByteCount> by_property() const;
  std::vector<ByteCount> by_type() const;

 private:
  const wire::Catalog& catalog_;
  bool is_wanted_ = false;
  double weight_ = 0;
  std::vector<std::uint32_t> property_of_word_;
  std::vector<double> properties_;
  std::vector<double> types_;
  wire::TupleBatch batch_;
};

}  // namespace tandem::replication
