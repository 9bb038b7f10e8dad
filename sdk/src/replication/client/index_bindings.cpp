#include "replication/client/index_bindings.hpp"

#include "model/access.hpp"

namespace tandem::replication {

using detail::Access;

bool IndexBindings::admit(Tick tick) {
  if (tick / idle_binding_ticks > newest() / idle_binding_ticks) unbind_idle(tick);
  if (tick > newest()) tuples_.advance(tick);
  return tick >= tuples_.oldest();
}

std::int64_t IndexBindings::work_to_admit(Tick tick) const {
  if (tick <= newest()) return 0;
  const std::size_t swept = tick / idle_binding_ticks > newest() / idle_binding_ticks ? pages_.size() * page_size : 0;
  return static_cast<std::int64_t>((swept + std::min<Tick>(tick - newest(), history_ticks) * tuples_.width()) / 16);
}

void IndexBindings::unbind_idle(Tick now) {
  std::vector<const Entity*> idle;
  for (const auto& [number, page] : pages_) {
    if (number < 2 * lasting_pages) continue;  // The two spaces' pages alternate.
    for (const Binding& binding : page.bindings) {
      if (binding.entity != nullptr && binding.newest + 4 * idle_binding_ticks < now) idle.push_back(binding.entity);
    }
  }
  for (const Entity* entity : idle) unbind(*entity);
}

IndexBindings::Shapes::iterator IndexBindings::shape_of(const wire::PropertySet& properties) {
  const auto [found, is_new] = shapes_.try_emplace(properties);
  if (is_new) describe(properties, found->second);
  return found;
}

void IndexBindings::describe(const wire::PropertySet& properties, Shape& shape) const {
  shape.columns.clear();
  shape.fields.clear();
  for (const std::uint32_t property : properties) {
    const wire::Format& format = remote_schema_.catalog()[property];
    if (const PropertyId local = remote_schema_.local_property(property)) {
      shape.fields.push_back({&format, local, static_cast<std::uint32_t>(shape.columns.size()), format.type.kind});
    }
    format.append_columns(shape.columns);
  }
}

void IndexBindings::follow_remote_schema() {
  for (auto& [properties, shape] : shapes_) describe(properties, shape);
}

bool IndexBindings::bind(std::uint32_t number, Entity& entity, const wire::PropertySet& properties,
                         std::span<const Word> tuple, Tick tick) {
  Replica& replica = replicas_[entity.slot()];
  const auto page = pages_.find(page_of(number));
  Binding* binding = page != pages_.end() ? &page->second.bindings[number % page_size] : nullptr;
  const bool stays = binding != nullptr && binding->entity == &entity && binding->shape->first == properties;
  if (stays && tick < binding->bound_at) return false;
  if (!stays) {
    if (tick < replica.as_of || (binding != nullptr && tick < binding->newest)) return false;
    const auto is_lacking = [&](std::uint32_t property) {
      return remote_schema_.local_property(property) && !entity.has(remote_schema_.local_property(property));
    };
    if (std::ranges::any_of(properties, is_lacking)) return false;
    if (binding != nullptr && binding->entity != nullptr) unbind(*binding->entity);
    unbind(entity);
    Page& home = pages_[page_of(number)];
    ++home.taken;
    binding = &home.bindings[number % page_size];
    *binding = {&entity, shape_of(properties), tick, tick, 0, tuples_.allocate(tuple.size(), tick)};
    ++binding->shape->second.bindings;
    replica.net_index = number;
  }
  std::ranges::copy(tuple, tuples_.snapshot(tick) + binding->tuple);
  mark_received(*binding, tick);
  return true;
}

void IndexBindings::unbind(const Entity& entity) {
  const std::uint32_t number = std::exchange(replicas_[entity.slot()].net_index, none);
  if (number == none) return;
  Page& page = pages_.at(page_of(number));
  Binding& binding = page.bindings[number % page_size];
  tuples_.release(binding.tuple, binding.shape->second.columns.size());
  if (--binding.shape->second.bindings == 0) shapes_.erase(binding.shape);
  binding.entity = nullptr;
  if (--page.taken == 0) pages_.erase(page_of(number));
}

inline void IndexBindings::mark_received(Binding& binding, Tick tick) {
  if (tick > binding.newest) {
    binding.received = tick - binding.newest < history_ticks ? binding.received << (tick - binding.newest) : 0;
    binding.newest = tick;
  }
  binding.received |= 1U << (binding.newest - tick);
  if (tick != newest()) copy_onwards(binding, tick);
}

// A snapshot holds each index's latest tuple at or before its tick, so a late tuple is copied on until a later one's
// snapshot.
void IndexBindings::copy_onwards(const Binding& binding, Tick tick) {
  for (Tick later = tick + 1; later <= newest(); ++later) {
    if (later <= binding.newest && (binding.received >> (binding.newest - later) & 1) != 0) break;
    std::copy_n(tuples_.snapshot(tick) + binding.tuple, binding.shape->second.columns.size(),
                tuples_.snapshot(later) + binding.tuple);
  }
}

std::optional<std::size_t> IndexBindings::read_chunk(std::string_view bytes, const wire::Codebook& book, Tick tick) {
  wire::BitReader in(bytes);
  wire::ChunkHeader header(in);
  const auto found = pages_.find(header.page());
  if (found == pages_.end() || !header.read_rest(in, book.format(), tick, found->second.references)) return {};
  Page& page = found->second;
  wire::PageTuples tuples;  // NOLINT(*-member-init): filled for the chunk's indexes
  for (auto [indexes, baseline] : header.groups()) {
    for (const unsigned reach = baseline.reach(); indexes != 0; indexes &= indexes - 1) {
      const Binding& binding = page.bindings[std::countr_zero(indexes)];
      if (binding.entity == nullptr || tick < std::max(binding.bound_at, tuples_.oldest()) + reach) return {};
      tuples[std::countr_zero(indexes)] = {&binding.shape->second.columns, binding.tuple, ~AudienceMask{0}};
    }
  }

  chunks_.read(in, header, tuples, tuples_.up_to(tick), book);
  if (header.is_reference()) page.references[tick % history_ticks] = {tick, header.indexes()};
  for_each_index(0, header.indexes(), [&](std::uint32_t index) {
    Binding& binding = page.bindings[index];
    mark_received(binding, tick);
    const std::uint32_t slot = binding.entity->slot();
    if (tick <= replicas_[slot].as_of) return;
    stamp(slot, tick);
    show(binding, tuples_.snapshot(tick) + binding.tuple);
  });
  return in.bytes_read();
}

inline void IndexBindings::show(const Binding& binding, const Word* tuple) {
  Entity& entity = *binding.entity;
  for (const Shape::Field& field : binding.shape->second.fields) {
    visit_fixed(field.kind, [&]<class Stored>(Stored) {
      Access::write(entity, field.local, field.format->dequantize<Stored>(tuple + field.first_word));
    });
  }
}

}  // namespace tandem::replication
