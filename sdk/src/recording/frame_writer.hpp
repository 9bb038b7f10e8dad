#pragma once

#include <optional>

#include "recording/recording_file.hpp"
#include "replication/server/snapshot_sender.hpp"

namespace tandem::recording {

/// Turns a snapshot history's ticks into frames. It is a client that sees every entity, has no budget and acknowledges
/// at once.
///
/// A key is a fresh sync. Entities at rest are told a few at a time, so that a large world causes no long tick.
class FrameWriter final : wire::ItemWriter {
 public:
  explicit FrameWriter(replication::SnapshotHistory& history) : history_(history) {}

  /// The most ticks from one key to the next. With 0 they are placed by how much has changed.
  void set_seek_interval(Tick ticks) { seek_interval_ = ticks; }

  /// Call it after each commit to the snapshot history. `left` are those of its destroyed entities that only left a
  /// view. False if the frame says nothing.
  bool write_frame(Tick tick, std::span<const EntityId> left, std::string notes);
  /// Whether the next frame, at this tick, will be part of a key.
  bool is_in_key(Tick tick) const { return !state_ || in_key_ || is_key_due(tick); }
  const Frame& frame() const { return frame_; }

 private:
  /// What a reader must know besides the items.
  struct Knowledge {
    wire::Catalog::Size catalog;
    std::shared_ptr<const wire::Codebook> book;
  };

  bool is_key_due(Tick tick) const;
  void write_news(const Knowledge& known);
  void write_removals(std::span<const EntityId> left);
  void write_state(std::size_t resting);

  std::ptrdiff_t allowance() const override { return std::numeric_limits<std::int32_t>::max(); }
  std::size_t room() const override { return wire::max_item_size; }
  void add(std::string_view bytes, std::size_t count) override;

  replication::SnapshotHistory& history_;
  Tick seek_interval_ = 0;
  replication::PacingRules no_pacing_;
  replication::ClientInterest no_interest_;
  replication::Scheduler scheduler_{no_pacing_};
  wire::Learner learner_;
  replication::SnapshotEncoder encoder_{history_};
  replication::RecordWriter removals_{history_.catalog(), encoder_.itemizer()};
  std::optional<replication::ReplicationState> state_;
  std::optional<replication::SnapshotSender> sender_;

  const Knowledge no_knowledge_{{}, learner_.book()};
  Knowledge told_ = no_knowledge_;
  Frame frame_;
  OutputArchive out_{frame_.body};
  std::uint64_t items_ = 0;
  bool in_key_ = false;
  Tick key_tick_ = 0;
  std::uint64_t key_bytes_ = 0;
  std::uint64_t bytes_since_key_ = 0;
  std::uint64_t frames_since_key_ = 0;
};

}  // namespace tandem::recording
