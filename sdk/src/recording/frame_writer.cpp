#include "recording/frame_writer.hpp"

#include <cereal/types/string.hpp>

namespace tandem::recording {

using replication::IndexSpace;

bool FrameWriter::write_frame(Tick tick, std::span<const EntityId> left, std::string notes) {
  constexpr std::size_t resting_per_tick = 1024;
  const bool is_first = !state_;
  frame_.tick = tick;
  frame_.body.clear();
  frame_.notes = std::move(notes);
  frame_.starts_key = !in_key_ && is_in_key(tick);
  out_.write_varint(history_.now());
  if (frame_.starts_key) {
    sender_.emplace(state_.emplace(history_));
    in_key_ = true;
    key_tick_ = tick;
    items_ = key_bytes_ = bytes_since_key_ = frames_since_key_ = 0;
    write_news(no_knowledge_);
  }
  const Knowledge known = std::exchange(told_, {history_.catalog().size(), learner_.book()});
  encoder_.begin_tick(learner_);
  write_news(known);
  const std::size_t items_start = frame_.body.size();

  state_->update({.replaces = frame_.starts_key});
  sender_->reconcile();
  write_removals(left);
  // New entities wait among those at rest when they are many, and must not be late.
  write_state(is_first || !history_.mass_spawns().empty() ? history_.entity_count() : resting_per_tick);
  history_.deepen(encoder_.report().history_wanted);
  learner_.add(encoder_.report().sampler);
  learner_.end_tick();

  (in_key_ ? key_bytes_ : bytes_since_key_) += frame_.body.size();
  bytes_since_key_ += frame_.notes.size();
  frame_.ends_key = in_key_ && state_->has_first_view();
  in_key_ &= !frame_.ends_key;
  const bool says_something = frame_.starts_key || frame_.ends_key || frame_.body.size() != items_start ||
                              !frame_.notes.empty() || known.catalog != told_.catalog || known.book != told_.book;
  frames_since_key_ += says_something ? 1 : 0;
  return says_something;
}

// A seek plays from the last key, so its cost stays within a multiple of that of loading the world.
bool FrameWriter::is_key_due(Tick tick) const {
  constexpr std::uint64_t updates_per_entity = 64;
  constexpr std::uint64_t least_updates = 200'000;
  constexpr std::uint64_t updates_per_frame = 32;
  if (seek_interval_ != 0 && tick - key_tick_ >= seek_interval_) return true;
  const std::uint64_t updates = sender_->updates_sent() + updates_per_frame * frames_since_key_;
  const bool is_worth_its_bytes = bytes_since_key_ >= 2 * key_bytes_;
  return (is_worth_its_bytes && updates >= std::max(updates_per_entity * history_.entity_count(), least_updates)) ||
         bytes_since_key_ >= 16 * key_bytes_ + (1 << 20);
}

void FrameWriter::write_news(const Knowledge& known) {
  std::string catalog;
  std::string codes;
  if (history_.catalog().size() != known.catalog) {
    OutputArchive out(catalog);
    history_.catalog().save_additions(out, known.catalog);
  }
  if (learner_.book() != known.book) {
    OutputArchive out(codes);
    learner_.book()->save_changes(out, *known.book);
  }
  out_(catalog, codes);
}

// These come first, because a mirror ignores a second removal.
void FrameWriter::write_removals(std::span<const EntityId> left) {
  const replication::RecordWriter::Params whole{history_.now(), 0, SIZE_MAX};
  for (const EntityId id : left) removals_.write(out_, {{id}}, whole);
  // A key skips the end of an entity that it has yet to tell of, but a replay that played into the key does have it.
  if (!in_key_) return;
  for (const std::uint32_t active : history_.destroyed())
    removals_.write(out_, history_.source_of_active(active, audience::non_owner), whole);
}

// Large values need several rounds, since only so much of them may be unacknowledged.
void FrameWriter::write_state(std::size_t resting) {
  do {
    std::size_t spawns = std::exchange(resting, 0);
    for (const auto& page : state_->baselines(IndexSpace::per_client).all_pages())
      spawns += replication::count_of(page.due & page.absent);
    const std::uint64_t first = items_;
    sender_->send({.writer = *this,
                   .encoder = encoder_,
                   .scheduler = scheduler_,
                   .book = *learner_.book(),
                   .client = no_interest_,
                   .unshared_spawn_quota = spawns,
                   .had_room = true,
                   .knows_catalog = true});
    if (items_ == first) return;
    sender_->delivered({history_.now(), first, items_}, true);
    sender_->forget_before(items_);
  } while (!state_->baselines(IndexSpace::per_client).settled() || !state_->baselines(IndexSpace::shared).settled());
}

void FrameWriter::add(std::string_view bytes, std::size_t count) {
  frame_.body += bytes;
  items_ += count;
}

}  // namespace tandem::recording
