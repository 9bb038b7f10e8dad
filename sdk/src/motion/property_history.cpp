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
    buffers.push_back({entity.slot(), {{0, blender.read(entry.value.data())}}});
  }
  std::memcpy(entry.value.data(), value, value_bytes_);
  if (entry.buffer == absent) {
    entry.buffer = resting;
  } else if (SampleBuffer& buffer = buffers[entry.buffer]; buffer.samples.back().at < at) {
    append(entity, buffer, {at, blender.read(value), is_jump});
  }
}

void PropertyHistory::append(const Entity& entity, SampleBuffer& buffer, Sample next) const {
  // Old samples are dropped only when the buffer is full, so that most appends move nothing.
  constexpr std::size_t most_added = 4;
  std::vector<Sample>& samples = buffer.samples;
  if (samples.size() + most_added > samples.capacity()) {
    const auto needed = std::ranges::upper_bound(samples, horizon_, {}, &Sample::at);
    if (needed != samples.begin()) samples.erase(samples.begin(), needed - 1);
    if (2 * (samples.size() + most_added) > samples.capacity()) samples.reserve(2 * (samples.size() + most_added));
  }
  next.is_jump |= fill_gap(entity, buffer, next);
  if (next.is_jump) buffer.jumped_at = next.at;
  samples.push_back(next);
}

void PropertyHistory::forget_samples() {
  for (const SampleBuffer& buffer : buffers) entries_[buffer.slot].buffer = resting;
  buffers.clear();
  horizon_ = 0;  // Time may have gone back.
}

const SampleBuffer* PropertyHistory::buffer_of(const Entity& entity) const {
  const std::uint32_t index = entity.slot() < entries_.size() ? entries_[entity.slot()].buffer : absent;
  return index < buffers.size() ? &buffers[index] : nullptr;
}

SampleBuffer* PropertyHistory::buffer_of(const Entity& entity) {
  const std::uint32_t index = entry_of(entity).buffer;
  return index < buffers.size() ? &buffers[index] : nullptr;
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
  if (moment >= last.at) {
    const double ticks = std::min(buffer.extrapolated, moment - last.at);
    return ticks > 0 ? add_scaled(last.value, buffer.step, ticks) : last.value;
  }
  const auto after = std::ranges::upper_bound(samples, moment, {}, &Sample::at);
  if (after == samples.begin()) return after->value;
  const Sample& before = after[-1];
  if (after->is_jump || before.value == after->value) return before.value;
  return blender.mix(before.value, after->value, (moment - before.at) / (after->at - before.at));
}

void PropertyHistory::read(const Entity& entity, Moment moment, void* stored) const {
  if (!knows(entity)) return;
  const Entry& entry = entries_[entity.slot()];
  const SampleBuffer* buffer = entry.buffer != resting ? &buffers[entry.buffer] : nullptr;
  if (buffer != nullptr && (moment < buffer->samples.back().at || buffer->extrapolated > 0)) {
    blender.write(value_at(*buffer, moment), stored);
  } else {
    std::memcpy(stored, entry.value.data(), value_bytes_);
  }
}

}  // namespace tandem::motion
