#include "motion/property_history.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::motion {

PropertyHistory::PropertyHistory(EntityManager& entities, const PropertyInfo& info, const Teleports& teleports)
    : blender(info, teleports), entities_(entities), property_(info.id), value_bytes_(fixed_size(info.kind)) {
  for (const Entity& entity : entities) record(entity, 0, false);
}

PropertyHistory::Entry& PropertyHistory::entry_of(const Entity& entity) {
  const std::uint32_t slot = entity.slot();
  if (slot >= entries_.size()) entries_.resize(slot + 1);
  return entries_[slot];
}

void PropertyHistory::close(Entry& entry, std::uint32_t state) {
  if (entry.buffer < buffers.size()) {
    entries_[buffers.back().slot].buffer = entry.buffer;
    std::swap(buffers[entry.buffer], buffers.back());
    buffers.pop_back();
  }
  entry.buffer = state;
}

void PropertyHistory::record(const Entity& entity, Tick tick, bool is_jump) {
  if (is_local(entity.id())) return;
  Entry& entry = entry_of(entity);
  const void* value = entity.find_value(property_);
  if (value == nullptr) return close(entry, absent);
  if (entry.buffer != absent && std::memcmp(value, entry.value.data(), value_bytes_) == 0) return;

  const auto at = static_cast<Moment>(tick);
  if (entry.buffer == resting) {
    entry.buffer = static_cast<std::uint32_t>(buffers.size());
    buffers.push_back({entity.slot(), {{at - 1, blender.read(entry.value.data())}}});
  }
  std::memcpy(entry.value.data(), value, value_bytes_);
  if (entry.buffer == absent) {
    entry.buffer = resting;
  } else if (SampleBuffer& buffer = buffers[entry.buffer]; buffer.samples.back().at < at) {
    append(buffer, {at, blender.read(value), is_jump});
  }
}

void PropertyHistory::append(SampleBuffer& buffer, Sample next) const {
  // Old samples are dropped only when the buffer is full, so that most appends move nothing.
  constexpr std::size_t most_added = 3;
  std::vector<Sample>& samples = buffer.samples;
  if (samples.size() + most_added > samples.capacity()) {
    const auto needed = std::ranges::upper_bound(samples, horizon_, {}, &Sample::at);
    if (needed != samples.begin()) samples.erase(samples.begin(), needed - 1);
    if (2 * (samples.size() + most_added) > samples.capacity()) samples.reserve(2 * (samples.size() + most_added));
  }
  const Components change = blender.difference(samples.back().value, next.value);
  next.is_jump |= blender.is_jump(change, fill_gap(buffer, next));
  samples.push_back(next);
}

void PropertyHistory::set_horizon(Moment horizon) {
  constexpr double interval = 64;
  horizon_ = horizon;
  if (std::abs(horizon - swept_at_) < interval) return;
  swept_at_ = horizon;
  for (std::size_t i = buffers.size(); i-- > 0;) {
    const SampleBuffer& buffer = buffers[i];
    if (buffer.samples.back().at < horizon - interval && buffer.extrapolated == 0)
      close(entries_[buffer.slot], resting);
  }
}

Components PropertyHistory::value_at(const SampleBuffer& buffer, Moment moment) const {
  const std::vector<Sample>& samples = buffer.samples;
  const Sample& last = samples.back();
  if (moment >= last.at)
    return buffer.extrapolated > 0 ? add_scaled(last.value, buffer.step, buffer.extrapolated) : last.value;
  const auto after = std::ranges::upper_bound(samples, moment, {}, &Sample::at);
  if (after == samples.begin()) return after->value;
  const Sample& before = after[-1];
  if (after->is_jump || before.value == after->value) return before.value;
  return blender.mix(before.value, after->value, (moment - before.at) / (after->at - before.at));
}

void PropertyHistory::read(const Entity& entity, Moment moment, void* stored) const {
  const std::uint32_t slot = entity.slot();
  // The slot of a destroyed entity, or of another manager's, means some other entity here.
  if (slot >= entries_.size() || entries_[slot].buffer == absent || entities_.find_by_slot(slot) != &entity) return;
  const Entry& entry = entries_[slot];
  const SampleBuffer* buffer = entry.buffer != resting ? &buffers[entry.buffer] : nullptr;
  if (buffer != nullptr && (moment < buffer->samples.back().at || buffer->extrapolated > 0)) {
    blender.write(value_at(*buffer, moment), stored);
  } else {
    std::memcpy(stored, entry.value.data(), value_bytes_);
  }
}

}  // namespace tandem::motion
