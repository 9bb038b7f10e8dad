#include "recording/notes.hpp"

#include <algorithm>

#include <cereal/types/string.hpp>

#include <tandem/cereal.hpp>

#include "wire/malformed.hpp"

namespace tandem::recording {

std::string Notes::encode(Tick frame_tick) const {
  std::string bytes;
  if (updates.empty() && !lists_all_updates && events.empty()) return bytes;
  const auto age_of = [&](Tick tick) { return frame_tick - std::min(tick, frame_tick); };
  OutputArchive out(bytes);
  out(lists_all_updates, updates.size());
  for (const Update& update : updates) out(age_of(update.tick), update.entity.value(), update.interval);
  for (const Event& event : events) {
    out(age_of(event.tick), event.until_snapshot, event.subject.value(), event.name, event.values.size());
    for (const auto& [name, value] : event.values) out(name, value);
  }
  return bytes;
}

Notes Notes::decode(std::string_view bytes, Tick frame_tick) {
  Notes notes;
  if (bytes.empty()) return notes;
  InputArchive in(bytes);
  const auto read_tick = [&] {
    const Tick age = in.read_varint();
    wire::require(age <= frame_tick, "a note is older than tick 0");
    return frame_tick - age;
  };
  const auto read_span = [&] {
    std::uint32_t ticks = 0;
    in(ticks);
    return ticks;
  };
  in(notes.lists_all_updates);
  notes.updates.resize(in.read_size());
  for (Update& update : notes.updates) {
    update.tick = read_tick();
    update.entity = EntityId(in.read_varint());
    update.interval = read_span();
    wire::require(update.interval != 0, "an entity's interval is 0");
  }
  while (!in.rest().empty()) {
    Event& event = notes.events.emplace_back();
    event.tick = read_tick();
    event.until_snapshot = read_span();
    event.subject = EntityId(in.read_varint());
    in(event.name);
    for (std::size_t left = in.read_size(); left > 0; --left) {
      NamedValue& named = event.values.emplace_back();
      in(named.name, named.value);
    }
  }
  return notes;
}

}  // namespace tandem::recording
