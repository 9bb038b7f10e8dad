#pragma once

#include <array>
#include <unordered_map>

#include <tandem/client.hpp>
#include <tandem/recording.hpp>

#include "recording/notes.hpp"
#include "recording/recording_file.hpp"
#include "replication/client/mirror.hpp"

namespace tandem::recording {

/// Applies a recording's frames to a mirror. It knows ticks, and nothing of time.
class FramePlayer {
 public:
  /// `played` runs after each frame. In play(), the mirror's callbacks have run by then.
  FramePlayer(EntityManager& entities, bool adopts_schema, const ReplayOptions& options,
              std::function<void(Notes& notes)> played)
      : entities_(entities), adopts_schema_(adopts_schema), options_(options), played_(std::move(played)) {}

  /// The next jump() starts afresh.
  void reset() { mirror_.reset(); }
  /// Goes to a tick from a seek point, or from here if that is nearer. The mirror's callbacks run once it is there.
  /// Every frame from `reread_from` on is played, even if it was before.
  Status jump(FileReader& file, Tick target, Tick reread_from);
  /// Plays on to a tick, with the mirror's callbacks after each frame.
  Status play(FileReader& file, Tick target);

  /// The mirror's.
  Tick tick() const { return tick_; }

  /// The calls below know only of the frames that are played after this call.
  void follow_updates() { follows_updates_ = true; }
  Tick tick_of(const Entity& entity) const;
  /// The ticks between the updates that the recorded client got of it.
  Tick interval_of(EntityId entity) const;
  /// The ticks between the two updates before its latest.
  Tick previous_gap(const Entity& entity) const;
  /// The entities that the last frame had news of.
  std::vector<EntityUpdate> updates() const;

 private:
  /// The ticks of an entity's last three updates, newest first.
  using Ticks = std::array<Tick, 3>;

  Status play_frame(const FileReader& file, std::uint64_t offset);
  void apply();
  void read_news(InputArchive& in, bool is_needed);
  void note_ticks();
  void add_update(std::uint32_t slot, Tick tick);
  Ticks ticks_of(const Entity& entity) const;
  Status abandon(Status why);

  EntityManager& entities_;
  bool adopts_schema_;
  const ReplayOptions& options_;
  std::function<void(Notes&)> played_;
  std::optional<replication::Mirror> mirror_;
  Tick tick_ = 0;
  bool follows_updates_ = false;
  bool is_fresh_ = false;
  bool in_first_key_ = false;
  unsigned epoch_ = 0;
  Frame frame_;
  Notes notes_;
  std::vector<std::uint32_t> updated_slots_;
  std::vector<Ticks> ticks_by_slot_;
  std::unordered_map<EntityId, Tick> intervals_;  // Those that have been other than 1 since the last key.
  Status failure_;
};

}  // namespace tandem::recording
