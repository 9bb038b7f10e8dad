#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace bench {

/// Numbers a workload's entities from 0. None is used twice.
using Index = std::uint32_t;

/// Stands for all the values of one entity, counted in steps of their precision. Never 0.
class Fingerprint {
 public:
  void add(std::int64_t steps) {
    hash_ = (hash_ ^ static_cast<std::uint64_t>(steps)) * 0x9e3779b97f4a7c15;
    hash_ ^= hash_ >> 29;
  }
  std::uint64_t value() const { return hash_ | 1; }

 private:
  std::uint64_t hash_ = 1;
};

struct Place {
  double x = 0, y = 0;
};

/// A workload's own record of its world, kept without the SDK, for mirrors to be checked against.
class Truth {
 public:
  /// How many ticks a replaced state counts as recent.
  static constexpr std::uint64_t memory = 90;

  explicit Truth(std::size_t capacity) : entities_(capacity) {}

  void begin_tick();
  /// Spawns or changes an entity.
  void put(Index index, Fingerprint state) { replace(index, state.value()); }
  void remove(Index index) { replace(index, 0); }

  std::size_t capacity() const { return entities_.size(); }
  std::size_t alive() const { return alive_; }
  /// The entities that this tick spawned or changed.
  std::span<const Index> changed() const { return changed_; }
  std::uint64_t tick() const { return tick_; }

  bool is(Index index, Fingerprint state) const { return entities_[index].state == state.value(); }
  bool recently_was(Index index, Fingerprint state) const;

 private:
  struct Record {
    std::uint64_t state = 0;     // 0 when not alive.
    std::uint64_t previous = 0;  // The number of the entry in past_ that this replaced, from 1.
  };
  struct Past : Record {
    std::uint64_t replaced_at;
  };

  void replace(Index index, std::uint64_t state);

  std::vector<Record> entities_;
  std::vector<Index> changed_;
  std::deque<Past> past_;
  std::uint64_t forgotten_ = 0;
  std::uint64_t tick_ = 0;
  std::size_t alive_ = 0;
};

/// Finds the entities around a place, in a square world.
class Grid {
 public:
  Grid(std::size_t capacity, double side, double cell);

  void put(Index index, Place place);
  double distance(Index a, Index b) const;
  std::vector<Index> within(Index centre, double radius) const;

 private:
  int column(double coordinate) const;
  std::vector<Index>& cell_at(Place place) { return cells_[column(place.y) * columns_ + column(place.x)]; }

  double cell_;
  int columns_;
  std::vector<Place> places_;
  std::vector<std::vector<Index>> cells_;
  std::vector<std::vector<Index>*> homes_;
};

}  // namespace bench
