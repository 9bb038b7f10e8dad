#include "replication/client/mirror.hpp"

#include <cassert>

#include "base/describe.hpp"
#include "model/access.hpp"
#include "model/weight.hpp"
#include "replication/client/mismatch.hpp"

namespace tandem::replication {

using detail::Access;
using wire::ItemKind;
using wire::require;

namespace {

constexpr std::size_t most_spare_tombstones = 65'536;
// In list elements moved, or the like: about a tenth of a second.
constexpr std::int64_t work_per_poll = 1 << 24;
// In a run, where a record may take a few bits. Each of its values counts 1 more.
constexpr std::int64_t work_per_record = 16;

}  // namespace

Mirror::Mirror(EntityManager& entities, bool adopts_schema, Limits limits, bool inherits)
    : entities_(entities), limits_(limits), remote_schema_(entities.schema(), adopts_schema) {
  for (Entity& entity : entities) {
    if (entity.is_replica()) inherits ? add_replica(entity) : Access::destroy(entity, Removal::left_view);
  }
}

void Mirror::begin_poll() {
  work_left_ = work_per_poll;
  removed_bytes_ = 0;
  removal_ticks_.clear();
}

void Mirror::require_memory(std::size_t more) {
  constexpr std::size_t bytes_per_name = 768;
  const Schema& schema = entities_.schema();
  const wire::Catalog& catalog = remote_schema_.catalog();
  for (; properties_weighed_ < schema.property_count(); ++properties_weighed_)
    schema_bytes_ += bytes_per_name + detail::weight_of(schema.property(properties_weighed_).options.default_value);
  for (; formats_weighed_ < catalog.size().properties; ++formats_weighed_)
    schema_bytes_ += bytes_per_name + detail::weight_of(catalog[formats_weighed_].options.default_value);
  constexpr std::size_t bytes_per_tombstone = 96;
  const std::size_t bytes = replica_bytes_ + removed_bytes_ + reassembly_bytes_ + Access::layout_bytes(entities_) +
                            tombstones_by_age_.size() * bytes_per_tombstone + bindings_.bytes() + schema_bytes_ +
                            schema.type_count() * bytes_per_name;
  wire::require_within(bytes + more, limits_.max_memory_bytes, "the memory of the mirror", "max_memory_bytes");
}

bool Mirror::follow_schema() {
  if (!remote_schema_.follow_schema()) return false;
  bindings_.follow_remote_schema();
  return true;
}

bool Mirror::apply(Tick tick, unsigned epoch_bits, std::string_view items) {
  messages_.clear();
  took_tentative_ = true;
  if (work_left_ <= 0) return false;
  work_left_ -= bindings_.work_to_admit(tick);
  if (!bindings_.admit(tick)) return false;
  for (; !tombstones_by_age_.empty() && tombstones_by_age_.front().first + history_ticks < newest();
       tombstones_by_age_.pop_front()) {
    const auto [removed_at, id] = tombstones_by_age_.front();
    if (const auto tombstone = tombstones_.find(id);
        tombstone != tombstones_.end() && tombstone->second.tick == removed_at)
      tombstones_.erase(tombstone);
  }
  bool whole = true;
  while (!items.empty()) {
    if (wire::starts_chunk(items.front())) {
      const wire::Codebook* book = remote_schema_.book(epoch_bits);
      const auto size = book != nullptr ? bindings_.read_chunk(items, *book, tick) : std::nullopt;
      if (!size) return false;
      items.remove_prefix(*size);
      continue;
    }
    InputArchive in(items);
    while (!in.rest().empty() && !wire::starts_chunk(in.rest().front())) {
      const Outcome outcome = apply_item(in, tick);
      if (outcome == Outcome::unreadable) return false;
      whole &= outcome == Outcome::stored;
    }
    items = in.rest();
  }
  return whole;
}

Mirror::Outcome Mirror::apply_item(InputArchive& in, Tick tick) {
  const ItemKind kind = wire::kind_of_item(in.rest().front());
  if (wire::is_run(kind)) return apply_run(in, tick);
  switch (kind) {
    case ItemKind::fragment:
      return apply_fragment(wire::Fragment::read(in), tick) ? Outcome::stored : Outcome::skipped;
    case ItemKind::check:
      check(wire::Check::read(in), tick);
      return Outcome::stored;
    case ItemKind::message:
      messages_.push_back(wire::read_message_item(in));
      return Outcome::stored;
    case ItemKind::deferred:
      in.take(1);
      updates_deferred_ = std::max(updates_deferred_, in.read_varint());
      return Outcome::stored;
    default:
      if (!reader_.read(in, record_)) return Outcome::unreadable;
      return apply_record(tick) ? Outcome::stored : Outcome::skipped;
  }
}

Mirror::Outcome Mirror::apply_run(InputArchive& in, Tick tick) {
  using Found = wire::RunReader::Found;
  bool whole = true;
  runs_.open(in, tick);
  for (Found found{}; (found = runs_.next(in, record_.header)) != Found::end;) {
    if (found == Found::unreadable) return Outcome::unreadable;
    if (found == Found::record) {
      reader_.read_values(in, runs_.numbers(), record_);
      work_left_ -= work_per_record + static_cast<std::int64_t>(runs_.numbers().size() + record_.header.bare.size());
    }
    if (found == Found::orphan || lacks_state_of(runs_.since())) {
      took_tentative_ = false;
    } else {
      whole &= apply_record(tick);
    }
  }
  return whole ? Outcome::stored : Outcome::skipped;
}

// Whether the record is tentative, and builds on state that has not come. An entity that is not here needs no final
// values.
bool Mirror::lacks_state_of(Tick since) const {
  if (since == 0) return false;
  const Replica* replica = find_replica(record_.header.life.id);
  if (replica == nullptr || replica->born != record_.header.life.born) return record_.header.kind == ItemKind::update;
  return replica->as_of < since;
}

const Replica* Mirror::find_replica(EntityId id) const {
  const Entity* entity = entities_.find(id);
  return entity != nullptr && entity->is_replica() ? &replicas_[entity->slot()] : nullptr;
}

Tick Mirror::tick_of(EntityId id) const {
  const Replica* replica = find_replica(id);
  return replica != nullptr ? replica->as_of : 0;
}

Tick Mirror::removal_tick(const Entity& entity) const {
  const auto found = removal_ticks_.find(&entity);
  return found != removal_ticks_.end() ? found->second : 0;
}

wire::Life Mirror::life_of(EntityId id) const {
  const Replica* replica = find_replica(id);
  return {id, replica != nullptr ? replica->born : wire::Life::any};
}

Mirror::LastKnown Mirror::last_known(EntityId id) const {
  if (const Replica* replica = find_replica(id)) return {replica->born, replica->as_of};
  const auto tombstone = tombstones_.find(id);
  return tombstone != tombstones_.end() ? tombstone->second : LastKnown{};
}

bool Mirror::apply_record(Tick tick) {
  const wire::Life life = record_.header.life;
  const LastKnown known = last_known(life.id);
  if (life.born < known.born) return true;
  Entity* entity = entities_.find(life.id);
  const Tick as_of = life.born == known.born ? known.tick : 0;
  // A new life ends the old one, whose removal may have been lost.
  if (entity != nullptr && as_of == 0 && (known.tick != 0 || has_another_type(*entity)))
    remove(*std::exchange(entity, nullptr), known.tick != 0 ? Removal::destroyed : Removal::left_view, tick);
  if (tick > as_of) {
    if (entity != nullptr && !afford_edits(*entity)) return false;
    if (!reassemblies_.empty()) drop_reassemblies(life, tick, true);
    if (entity != nullptr && record_.header.kind != ItemKind::left) update(*entity, as_of, tick);
    if (record_.header.kind == ItemKind::destroyed || record_.header.kind == ItemKind::left)
      return add_tombstone(entity, tick);
    if (entity == nullptr && record_.header.kind == ItemKind::update) {
      if (mismatch_.empty()) mismatch_ = detail::describe(life.id) + " is missing";
      return false;
    }
    if (entity == nullptr) entity = &create();
    replicas_[entity->slot()].born = life.born;
    bindings_.stamp(entity->slot(), tick);
  }
  return !record_.header.net_index || (entity != nullptr && bindings_.bind(*record_.header.net_index, *entity,
                                                                           record_.header.tuple, record_.tuple, tick));
}

bool Mirror::add_tombstone(Entity* entity, Tick tick) {
  if (entity != nullptr)
    remove(*entity, record_.header.kind == ItemKind::left ? Removal::left_view : Removal::destroyed, tick);
  // With no room to remember it, the server must say it again.
  if (tombstones_by_age_.size() >= limits_.max_entities + most_spare_tombstones) return false;
  tombstones_[record_.header.life.id] = {record_.header.life.born, tick};
  tombstones_by_age_.emplace_back(tick, record_.header.life.id);
  return true;
}

// An edit in the middle of a long list takes a few bytes and moves half of the list. A record that no poll could
// afford counts as a desync, which brings the list whole.
bool Mirror::afford_edits(const Entity& entity) {
  std::int64_t work = 0;
  for (const Record::Change& change : record_.changes) {
    const detail::Column* column = change.edits != 0 ? Access::layout(entity).find(change.local) : nullptr;
    if (column == nullptr || column->kind != Kind::list) continue;
    std::size_t size = Access::value<detail::StoredCollection>(entity, *column).items.size();
    for (const auto& [edit, age] : record_.edits_of(change)) {
      if (edit.op == Edit::Op::assign || edit.index > size) continue;
      work += static_cast<std::int64_t>(std::min(edit.index, size - edit.index));
      size = edit.op == Edit::Op::insert ? size + 1 : size - std::min<std::size_t>(size, 1);
    }
  }
  if (work == 0 || work <= work_left_) {
    work_left_ -= work;
    return true;
  }
  if (work > work_per_poll && mismatch_.empty())
    mismatch_ = detail::describe(entity.id()) + " has too many edits in the middle of a long list";
  return false;
}

Entity& Mirror::create() {
  wire::require_within(replica_count_ + 1, limits_.max_entities, "the number of entities in view", "max_entities");
  values_.clear();
  for (Record::Change& change : record_.changes) values_.push_back({change.local, std::move(change.value)});
  Entity* entity =
      Access::create_replica(entities_, record_.header.life.id, remote_schema_.local_type(record_.header.type), values_,
                             record_.header.owner.value_or(ClientId()));
  require(entity != nullptr, "a spawn does not fit the schema");
  add_replica(*entity);
  return *entity;
}

void Mirror::add_replica(const Entity& entity) {
  ++replica_count_;
  replicas_.resize(std::max<std::size_t>(replicas_.size(), entity.slot() + 1));
  replica_bytes_ += (replicas_[entity.slot()] = {.bytes = detail::weight_of(entity)}).bytes;
}

// An inherited replica may be from another world, where its ID meant an entity of another type.
bool Mirror::has_another_type(const Entity& entity) const {
  return record_.header.kind == ItemKind::spawn &&
         Access::layout(entity).family.type->index != remote_schema_.local_type(record_.header.type);
}

void Mirror::update(Entity& entity, Tick as_of, Tick tick) {
  const std::size_t before = record_.header.complete ? replicas_[entity.slot()].bytes : weigh_changed(entity);
  if (record_.header.complete) reshape(entity);
  for (const Record::Change& change : record_.changes) {
    // Only a complete record adds properties, so that the work follows the bytes. The others meet an absent one only
    // when this client has just begun to mirror it, and then a fresh view is on its way.
    if (change.edits == 0 && entity.has(change.local))
      require(Access::assign(entity, change.local, change.value), "a value does not fit the schema");
    for (const auto& [edit, age] : record_.edits_of(change)) {
      if (age >= tick - as_of) continue;
      // A collection that is new to an entity comes whole. An edit would start it from a copy of the default.
      if ((entity.has(change.local) && Access::apply(entity, change.local, edit)) || !mismatch_.empty()) continue;
      mismatch_ = describe_mismatch(entity, entities_.schema().find(change.local)->name, "does not take an edit");
    }
  }
  if (record_.header.owner || record_.header.kind == ItemKind::spawn)
    Access::set_owner(entity, record_.header.owner.value_or(ClientId()));
  const std::size_t after = record_.header.complete ? detail::weight_of(entity) : weigh_changed(entity);
  replicas_[entity.slot()].bytes += after - before;
  replica_bytes_ += after - before;
}

std::size_t Mirror::weigh_changed(const Entity& entity) const {
  std::size_t bytes = 0;
  for (const Record::Change& change : record_.changes) {
    if (const detail::Column* column = Access::layout(entity).find(change.local))
      bytes += detail::weight_of(entity, *column);
  }
  return bytes;
}

// Adds the properties that a complete record gives values for, and removes those that it does not list.
void Mirror::reshape(Entity& entity) {
  std::vector<std::uint32_t> listed;
  for (const wire::PropertySet* set : {&record_.header.tuple, &record_.header.valued, &record_.header.bare}) {
    for (const std::uint32_t property : *set) {
      if (const PropertyId local = remote_schema_.local_property(property)) listed.push_back(local.index);
    }
  }
  std::ranges::sort(listed);
  values_.clear();
  for (const Record::Change& change : record_.changes) {
    if (change.edits == 0 && !entity.has(change.local)) values_.push_back({change.local, change.value});
  }
  for (const detail::Column& column : Access::layout(entity).columns) {
    if (!std::ranges::binary_search(listed, column.index)) values_.push_back({column.info->id, {}});
  }
  require(Access::reshape(entity, values_), "a value does not fit the schema");
}

void Mirror::remove(Entity& entity, Removal removal, Tick tick) {
  if (bindings_.updated != nullptr) removal_ticks_[&entity] = tick;
  bindings_.unbind(entity);
  assert(replica_count_ > 0 && replica_bytes_ >= replicas_[entity.slot()].bytes);
  --replica_count_;
  replica_bytes_ -= replicas_[entity.slot()].bytes;
  removed_bytes_ += replicas_[entity.slot()].bytes;
  Access::destroy(entity, removal);
}

void Mirror::remove_older_than(Tick tick) {
  for (Entity& entity : entities_) {
    if (entity.is_replica() && replicas_[entity.slot()].as_of < tick) remove(entity, Removal::left_view, newest());
  }
  work_left_ -= static_cast<std::int64_t>(replica_count_);
  std::erase_if(reassemblies_, [&](const auto& entry) {
    if (entry.second.tick < tick) reassembly_bytes_ -= entry.second.total;
    return entry.second.tick < tick;
  });
}

bool Mirror::apply_fragment(const wire::Fragment& fragment, Tick tick) {
  // Well above what a server has under way at once. The rest are of transfers that it gave up.
  constexpr std::size_t most_reassemblies = 1024;
  require(fragment.life.id && !is_local(fragment.life.id) && fragment.age < tick,
          "a fragment has an impossible ID or age");
  wire::require_within(fragment.total, limits_.max_entity_bytes, "the size of an entity", "max_entity_bytes");
  const Tick made_at = tick - fragment.age;
  if (has_news(fragment.life, made_at)) return true;

  drop_reassemblies(fragment.life, made_at - 1, false);
  if (!reassemblies_.contains(fragment.life)) {
    if (reassemblies_.size() == most_reassemblies ||
        (reassembly_bytes_ + fragment.total) / 8 > limits_.max_entity_bytes + (1 << 20))
      return false;
    require_memory(fragment.total);
    reassemblies_[fragment.life] = {made_at, fragment.total};
    reassembly_bytes_ += fragment.total;
  }
  Reassembly& reassembly = reassemblies_[fragment.life];
  if (reassembly.tick != made_at) return true;
  require(reassembly.total == fragment.total, "the fragments of a record disagree on its size");
  reassembly.flow.store(fragment.offset, fragment.bytes);
  if (reassembly.flow.ready().size() < reassembly.total) return true;

  // Applying the first record drops the reassembly, and linked entities' records may follow it. Either all of
  // those can be read, or none is applied.
  const std::string records(reassembly.flow.ready());
  InputArchive in(records);
  const auto read_next = [&](InputArchive& from) {
    const bool is_read = reader_.read(from, record_);
    require(!record_.header.net_index,
            "a record in fragments binds an index");  // That needs a tick within the history.
    return is_read;
  };
  if (!read_next(in)) return false;
  require(record_.header.life == fragment.life, "a record does not match its fragments");
  if (in.rest().empty()) return apply_record(made_at);
  while (!in.rest().empty()) {
    if (!read_next(in)) return false;
  }
  bool whole = true;
  for (InputArchive again(records); !again.rest().empty(); whole &= apply_record(made_at)) read_next(again);
  return whole;
}

void Mirror::drop_reassemblies(wire::Life life, Tick until, bool earlier_lives_too) {
  auto next = reassemblies_.lower_bound(earlier_lives_too ? wire::Life{life.id} : life);
  while (next != reassemblies_.end() && std::pair(next->first, next->second.tick) <= std::pair(life, until)) {
    reassembly_bytes_ -= next->second.total;
    next = reassemblies_.erase(next);
  }
}

void Mirror::check(const wire::Check& check, Tick tick) {
  require(!is_local(check.id), "a check has an impossible ID");
  if (tick != newest() || !mismatch_.empty()) return;
  if (check.id) {
    if (check.acknowledged || tick_of(check.id) == tick)
      mismatch_ = find_mismatch(check, entities_, remote_schema_, tick);
  } else if (check.entities != replica_count_) {
    mismatch_ =
        "the mirror has " + std::to_string(replica_count_) + " entities and the view " + std::to_string(check.entities);
  }
}

}  // namespace tandem::replication
