#pragma once

#include <array>
#include <memory>
#include <vector>

#include <tandem/entity_manager.hpp>

#include "motion/blender.hpp"

namespace tandem::motion {

struct Sample {
  Moment at = 0;
  Components value{};
  bool is_jump = false;  ///< A teleport: nothing is blended between the sample before and this one.
};

/// The recent values of one property of one entity.
struct SampleBuffer {
  std::uint32_t slot = 0;
  std::vector<Sample> samples;  ///< Oldest first, and never empty.
  Moment jumped_at = 0;         ///< Of the last teleport.
  // For extrapolation.
  Components step{};        ///< The last change, per tick.
  bool is_steady = false;   ///< Its last two velocities were alike, so it can be extrapolated.
  double extrapolated = 0;  ///< How many ticks past its last sample it is shown.
};

/// The recent values of one property of every entity, on a client or a server.
/// An entity at rest costs it 28 bytes and no time.
///
/// Replication's own history will not do: it lacks an entity's first changes after a rest, and its depth follows the
/// acknowledgements, up to 32 ticks.
class PropertyHistory {
 public:
  PropertyHistory(const PropertyHistory&) = delete;
  PropertyHistory& operator=(const PropertyHistory&) = delete;
  virtual ~PropertyHistory() = default;

  PropertyId property() const { return property_; }
  /// Whether a value of this entity has been recorded.
  bool knows(const Entity& entity) const {
    return entity.slot() < entries_.size() && entries_[entity.slot()].buffer != absent && is_here(entity);
  }
  /// Records the entity's present value as that of the tick.
  void record(const Entity& entity, Tick tick, bool is_jump);
  /// Overwrites `stored` with the entity's value at the moment, if it has a history here.
  void read(const Entity& entity, Moment moment, void* stored) const;

 protected:
  PropertyHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& teleports);

  /// Adds any samples that belong between the buffer's last and `next`. Returns whether `next` is a teleport.
  virtual bool fill_gap(const Entity& entity, SampleBuffer& buffer, const Sample& next) const = 0;

  void forget(const Entity& entity) { close(entry_of(entity), absent); }
  /// Keeps only each entity's last value.
  void forget_samples();
  /// Null for an entity at rest.
  SampleBuffer* buffer_of(const Entity& entity);
  const SampleBuffer* buffer_of(const Entity& entity) const;
  /// Whether it is a live entity of this manager. The slot of any other means some other entity here.
  bool is_here(const Entity& entity) const { return entities_.find_by_slot(entity.slot()) == &entity; }
  /// No earlier moment will be read. Now and then, this drops the buffers of entities that have come to rest.
  void set_horizon(Moment horizon);
  Components value_at(const SampleBuffer& buffer, Moment moment) const;

  Blender blender;
  std::vector<SampleBuffer> buffers;

 private:
  static constexpr std::uint32_t absent = ~0U, resting = ~1U;
  struct Entry {
    std::uint32_t buffer = absent;  ///< An index into `buffers`; `resting` if the value has not changed lately.
    std::array<std::byte, sizeof(DVec3)> value{};  ///< The last that was recorded, as it is stored.
  };

  Entry& entry_of(const Entity& entity);
  void close(Entry& entry, std::uint32_t state);
  void append(const Entity& entity, SampleBuffer& buffer, Sample next) const;

  const EntityManager& entities_;
  PropertyId property_;
  std::size_t value_bytes_;
  std::vector<Entry> entries_;  // By slot.
  Moment horizon_ = 0, swept_at_ = 0;
};

/// The histories of several properties.
template <class History>
class HistorySet {
 public:
  /// Adding a property again starts it afresh.
  template <class... More>
  void add(EntityManager& entities, PropertyId id, const Teleports& teleports, const More&... more) {
    const PropertyInfo* info = find_or_log(entities, id);
    if (info == nullptr) return;
    std::erase_if(all_, [&](const auto& each) { return each->property() == id; });
    all_.push_back(std::make_unique<History>(entities, *info, teleports, more...));
  }
  /// A rider's place depends on the position and the rotation of its parents, so having either adds the other. False if
  /// it has neither.
  template <class... More>
  bool complete_pose(EntityManager& entities, const More&... more) {
    const AttachmentInfo* attachment = entities.schema().attachment();
    const auto is_pose = [&](const auto& each) { return attachment->is_relative(each->property()); };
    if (attachment == nullptr || std::ranges::none_of(all_, is_pose)) return false;
    for (const PropertyInfo* property : {attachment->position, attachment->rotation}) {
      if (property != nullptr && find(property->id) == nullptr) add(entities, property->id, {}, more...);
    }
    return true;
  }

  History* find(PropertyId id) const {
    for (const auto& each : all_) {
      if (each->property() == id) return each.get();
    }
    return nullptr;
  }
  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }

 private:
  std::vector<std::unique_ptr<History>> all_;
};

}  // namespace tandem::motion
