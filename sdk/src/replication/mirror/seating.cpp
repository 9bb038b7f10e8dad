#include "replication/mirror/seating.hpp"

#include "model/access.hpp"

namespace tandem::replication {

using detail::Access;

bool Seating::admit(Tick tick) {
  if (tick / idle_binding_ticks > newest() / idle_binding_ticks) unbind_idle(tick);
  if (tick > newest()) history_.advance(tick);
  return tick >= history_.oldest();
}

std::int64_t Seating::work_to_admit(Tick tick) const {
  if (tick <= newest()) return 0;
  const std::size_t swept = tick / idle_binding_ticks > newest() / idle_binding_ticks ? pages_.size() * page_seats : 0;
  return static_cast<std::int64_t>((swept + std::min<Tick>(tick - newest(), history_ticks) * history_.width()) / 16);
}

void Seating::unbind_idle(Tick now) {
  std::vector<const Entity*> idle;
  for (const auto& [number, page] : pages_) {
    for (const Seat& seat : page.seats) {
      if (seat.entity != nullptr && seat.newest + 4 * idle_binding_ticks < now) idle.push_back(seat.entity);
    }
  }
  for (const Entity* entity : idle) unbind(*entity);
}

Seating::Shapes::iterator Seating::shape_of(const wire::PropertySet& properties) {
  const auto [found, is_new] = shapes_.try_emplace(properties);
  if (is_new) describe(properties, found->second);
  return found;
}

void Seating::describe(const wire::PropertySet& properties, Shape& shape) const {
  shape.columns.clear();
  shape.fields.clear();
  for (const std::uint32_t property : properties) {
    const wire::Format& format = dictionary_.catalog()[property];
    if (const PropertyId local = dictionary_.local_property(property)) {
      shape.fields.push_back({&format, local, static_cast<std::uint32_t>(shape.columns.size()), format.type.kind});
    }
    format.append_columns(shape.columns);
  }
}

void Seating::follow_dictionary() {
  for (auto& [properties, shape] : shapes_) describe(properties, shape);
}

bool Seating::bind(std::uint32_t number, Entity& entity, const wire::PropertySet& properties, std::span<const Word> row,
                   Tick tick) {
  Replica& replica = replicas_[Access::slot(entity)];
  const auto page = pages_.find(page_of(number));
  Seat* seat = page != pages_.end() ? &page->second.seats[number % page_seats] : nullptr;
  const bool stays = seat != nullptr && seat->entity == &entity && seat->shape->first == properties;
  if (stays && tick < seat->bound_at) return false;
  if (!stays) {
    if (tick < replica.as_of || (seat != nullptr && tick < seat->newest)) return false;
    const auto is_lacking = [&](std::uint32_t property) {
      return dictionary_.local_property(property) && !entity.has(dictionary_.local_property(property));
    };
    if (std::ranges::any_of(properties, is_lacking)) return false;
    if (seat != nullptr && seat->entity != nullptr) unbind(*seat->entity);
    unbind(entity);
    Page& home = pages_[page_of(number)];
    ++home.taken;
    seat = &home.seats[number % page_seats];
    *seat = {&entity, shape_of(properties), tick, tick, 0, history_.allocate(row.size(), tick)};
    ++seat->shape->second.seats;
    replica.seat = number;
  }
  std::ranges::copy(row, history_.frame(tick) + seat->row);
  mark_received(*seat, tick);
  return true;
}

void Seating::unbind(const Entity& entity) {
  const std::uint32_t number = std::exchange(replicas_[Access::slot(entity)].seat, none);
  if (number == none) return;
  Page& page = pages_.at(page_of(number));
  Seat& seat = page.seats[number % page_seats];
  history_.release(seat.row, seat.shape->second.columns.size());
  if (--seat.shape->second.seats == 0) shapes_.erase(seat.shape);
  seat.entity = nullptr;
  if (--page.taken == 0) pages_.erase(page_of(number));
}

inline void Seating::mark_received(Seat& seat, Tick tick) {
  if (tick > seat.newest) {
    seat.received = tick - seat.newest < history_ticks ? seat.received << (tick - seat.newest) : 0;
    seat.newest = tick;
  }
  seat.received |= 1U << (seat.newest - tick);
  if (tick != newest()) copy_onwards(seat, tick);
}

// A frame holds each seat's latest row at or before its tick, so a late row is copied on until a later one's frame.
TANDEM_SELDOM void Seating::copy_onwards(const Seat& seat, Tick tick) {
  for (Tick later = tick + 1; later <= newest(); ++later) {
    if (later <= seat.newest && (seat.received >> (seat.newest - later) & 1) != 0) break;
    std::copy_n(history_.frame(tick) + seat.row, seat.shape->second.columns.size(), history_.frame(later) + seat.row);
  }
}

TANDEM_WHOLE std::optional<std::size_t> Seating::read_chunk(std::string_view bytes, const wire::Codebook& book,
                                                            Tick tick) {
  wire::ChunkReader chunk(bytes);
  const auto page = pages_.find(chunk.page());
  if (page == pages_.end()) return {};
  prefetch(page->second.seats.data(), wire::width_of(chunk.seats()) * sizeof(Seat));
  // NOLINTBEGIN(*-member-init): filled up to `count`
  std::array<Seat*, page_seats> seats;
  std::array<wire::Delta, page_seats> deltas;
  // NOLINTEND(*-member-init)
  std::size_t count = 0;
  History::Frames frames = history_.frames(tick, {});
  for (Seats rest = chunk.seats(); rest != 0; rest &= rest - 1, ++count) {
    Seat& seat = *(seats[count] = &page->second.seats[std::countr_zero(rest)]);
    const wire::Baseline baseline = chunk.baseline(count);
    if (baseline != frames.baseline) frames = history_.frames(tick, baseline);
    if (seat.entity == nullptr || tick < std::max(seat.bound_at, history_.oldest()) + baseline.age + baseline.gap)
      return {};
    deltas[count] = frames.delta(seat.shape->second.columns, seat.row, ~Reach{0});
    prefetch(seat.entity);
    prefetch(deltas[count].older);
  }
  for (const Seat* seat : std::span(seats).first(count)) {
    prefetch(Access::values(*seat->entity));
    prefetch(&replicas_[Access::slot(*seat->entity)]);
  }

  const std::size_t size = chunk.read_rows({deltas.data(), count}, book);
  if (updated != nullptr) list_news({seats.data(), count}, tick);
  for (std::size_t i = 0; i < count; ++i) {
    mark_received(*seats[i], tick);
    Replica& replica = replicas_[Access::slot(*seats[i]->entity)];
    if (tick <= replica.as_of) continue;
    replica.as_of = tick;
    show(*seats[i], deltas[i].now);
  }
  return size;
}

TANDEM_SELDOM void Seating::list_news(std::span<Seat* const> seats, Tick tick) {
  for (const Seat* seat : seats) {
    const std::uint32_t slot = Access::slot(*seat->entity);
    if (tick > replicas_[slot].as_of) updated->push_back(slot);
  }
}

inline void Seating::show(const Seat& seat, const Word* row) {
  Entity& entity = *seat.entity;
  for (const Shape::Field& field : seat.shape->second.fields) {
    visit_fixed(field.kind, [&]<class Stored>(Stored) {
      Access::write(entity, field.local, field.format->dequantize<Stored>(row + field.first_word));
    });
  }
}

}  // namespace tandem::replication
