#include "recording/frame_player.hpp"

#include "base/printable.hpp"
#include "model/access.hpp"
#include "wire/item_writer.hpp"

namespace tandem::recording {

Status FramePlayer::jump(FileReader& file, Tick target, Tick reread_from) {
  const SeekPoint point = *--std::ranges::upper_bound(file.index().points, target, {}, &SeekPoint::whole_at);
  const Batch batch(entities_);
  const bool restarts = !mirror_ || target < tick_ || reread_from <= tick_ || point.offset > file.offset();
  if (restarts) {
    mirror_.emplace(entities_, adopts_schema_,
                    replication::Mirror::Limits{options_.max_entities, options_.max_entity_bytes}, true);
    if (file.format() == 1) mirror_->remote_schema().expect(wire::ChunkFormat::first);
    ticks_by_slot_.clear();
    file.go_to(point.offset);
    is_fresh_ = in_first_key_ = true;
    epoch_ = 0;
    tick_ = 0;
  }
  Status played = play(file, target);
  // Part of a key is not the world of any tick.
  if (!played && in_first_key_) abandon(played);
  // What is left from before the seek goes only now, since an entity may be younger than the key.
  if (restarts && mirror_) mirror_->remove_older_than(1);
  return played;
}

Status FramePlayer::play(FileReader& file, Tick target) {
  if (!mirror_) return failure_;
  while (true) {
    const std::uint64_t offset = file.offset();
    const Result<bool> read = file.read(frame_, target);
    if (!read) return read.error();
    if (!*read) break;
    if (Status played = play_frame(file, offset); !played) return played;
    played_(notes_);
  }
  tick_ = target;
  return {};
}

Status FramePlayer::play_frame(const FileReader& file, std::uint64_t offset) {
  const Batch batch(entities_);
  try {
    apply();
  } catch (const wire::Refusal& refusal) {
    const bool is_limit = refusal.code == ReasonCode::limit_exceeded;
    return abandon(Error{is_limit ? ErrorCode::limit_exceeded : ErrorCode::wrong_type,
                         "cannot play the recording: " + printable(refusal.what())});
  } catch (const wire::Malformed& error) {
    return abandon(file.damaged(offset, error.what()));
  }
  tick_ = frame_.tick;
  return {};
}

void FramePlayer::apply() {
  notes_ = Notes::decode(frame_.notes, frame_.tick);
  InputArchive in(frame_.body);
  const Tick stream_tick = in.read_varint();
  wire::require(stream_tick > mirror_->newest() && stream_tick >> 62 == 0, "a tick is out of order");
  const bool is_fresh = std::exchange(is_fresh_, false);
  wire::require(frame_.starts_key || !is_fresh, "a seek point is at no key");
  if (frame_.starts_key) read_news(in, is_fresh);
  read_news(in, !is_fresh);
  updated_slots_.clear();
  mirror_->list_updated_in(follows_updates_ ? &updated_slots_ : nullptr);
  wire::require(mirror_->apply(stream_tick, epoch_ % wire::epochs_told_apart, in.rest()) && mirror_->took_tentative() &&
                    mirror_->take_mismatch().empty(),
                "a tick does not follow from those before it");
  if (follows_updates_) note_ticks();
  if (frame_.ends_key) in_first_key_ = false;
}

void FramePlayer::read_news(InputArchive& in, bool is_needed) {
  InputArchive catalog(in.take(in.read_varint()));
  InputArchive codes(in.take(in.read_varint()));
  if (is_needed && !catalog.rest().empty()) mirror_->remote_schema().load_catalog(catalog, options_.max_properties);
  if (!is_needed || codes.rest().empty()) return;
  mirror_->remote_schema().load_codes(codes);
  ++epoch_;
}

void FramePlayer::note_ticks() {
  ticks_by_slot_.resize(detail::Access::slots(entities_).size());
  if (notes_.lists_all_updates && !in_first_key_) updated_slots_.clear();
  for (const std::uint32_t slot : updated_slots_) add_update(slot, frame_.tick);
  if (frame_.starts_key) intervals_.clear();
  for (const auto& [id, tick, interval] : notes_.updates) {
    const Entity* entity = entities_.find(id);
    if (entity == nullptr || !entity->is_replica()) continue;
    add_update(entity->slot(), tick);
    updated_slots_.push_back(entity->slot());
    if (interval != interval_of(id)) intervals_[id] = interval;
  }
}

// A tick that is no later than the last one corrects it.
void FramePlayer::add_update(std::uint32_t slot, Tick tick) {
  Ticks& ticks = ticks_by_slot_[slot];
  ticks = tick > ticks[0] ? Ticks{tick, ticks[0], ticks[1]} : Ticks{tick, ticks[1], ticks[2]};
}

FramePlayer::Ticks FramePlayer::ticks_of(const Entity& entity) const {
  return entity.is_replica() && entity.slot() < ticks_by_slot_.size() ? ticks_by_slot_[entity.slot()] : Ticks{};
}

Tick FramePlayer::tick_of(const Entity& entity) const { return entity.is_destroyed() ? tick_ : ticks_of(entity)[0]; }

Tick FramePlayer::previous_gap(const Entity& entity) const {
  const Ticks ticks = ticks_of(entity);
  return ticks[1] - std::min(ticks[2], ticks[1]);
}

Tick FramePlayer::interval_of(EntityId entity) const {
  const auto found = intervals_.find(entity);
  return found != intervals_.end() ? found->second : 1;
}

std::vector<EntityUpdate> FramePlayer::updates() const {
  std::vector<EntityUpdate> updates;
  updates.reserve(updated_slots_.size());
  for (const std::uint32_t slot : updated_slots_) {
    const Entity* entity = entities_.find_by_slot(slot);
    if (entity != nullptr && entity->is_replica()) updates.push_back({entity, ticks_by_slot_[slot][0]});
  }
  return updates;
}

// Empties the mirror, which is of no use until the next jump.
Status FramePlayer::abandon(Status why) {
  mirror_.reset();
  for (Entity& entity : entities_) {
    if (entity.is_replica()) detail::Access::destroy(entity, Removal::left_view);
  }
  return failure_ = std::move(why);
}

}  // namespace tandem::recording
