#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <tandem/blend.hpp>
#include <tandem/callbacks.hpp>
#include <tandem/client.hpp>

namespace tandem {

/// A mirror with the ticks of its news, and a moment to show: what an Interpolation can follow in place of a Client.
/// It must stay where it is. An Interpolation that outlives it does nothing.
class InterpolationSource {
 public:
  InterpolationSource() = default;
  InterpolationSource(const InterpolationSource&) = delete;
  InterpolationSource& operator=(const InterpolationSource&) = delete;
  virtual ~InterpolationSource() { *place_ = nullptr; }
  Handle<InterpolationSource> handle() { return Handle<InterpolationSource>(place_); }

  virtual EntityManager& entities() = 0;
  /// The tick of the entity's latest news. The mirror's callbacks ask too; in on_destroyed it is that of the removal.
  virtual Tick tick_of(const Entity& entity) const = 0;
  virtual int tick_rate() const = 0;
  /// What to show. For smooth movement the mirror must be ahead of it, by snapshot_ticks() or more.
  virtual Moment moment() const = 0;
  /// The ticks from one update of a moving entity to the next.
  virtual unsigned snapshot_ticks() const { return 1; }
  /// Changes when time jumps, as in a seek, before the mirror's callbacks tell of it. Nothing is blended across that.
  virtual std::uint64_t epoch() const = 0;

  // These matter for a live link.

  /// What to show of one entity, which is earlier for one that is seldom sent.
  virtual Moment moment_of(EntityId /*entity*/) const { return moment(); }
  /// snapshot_ticks(), for one entity.
  virtual Tick interval_of(EntityId /*entity*/) const { return snapshot_ticks(); }
  /// The longest gap between its updates that is taken for loss, and not for a rest.
  virtual Tick longest_loss(EntityId entity) const { return interval_of(entity); }
  /// The client whose own writes are shown at once.
  virtual ClientId viewer() const { return {}; }

  /// The source calls this after the mirror's callbacks, with each entity that was spawned or changed.
  Signal<std::span<const EntityUpdate>> updated;
  /// And this for each event, with its tick, name, values and subject.
  Signal<Tick, std::string_view, const Row&, EntityId> received;

 private:
  std::shared_ptr<InterpolationSource*> place_ = std::make_shared<InterpolationSource*>(this);
};

}  // namespace tandem
