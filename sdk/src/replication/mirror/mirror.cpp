#include "replication/mirror/mirror.hpp"

#include "model/access.hpp"
#include "replication/audit.hpp"
#include "wire/value.hpp"

namespace tandem::replication {

using detail::Access;
using wire::ItemKind;
using wire::require;

namespace {

// A record that overtook the news of its type or of a property. Where it ends cannot be told.
struct NotYetKnown {};

constexpr std::size_t most_spare_graves = 65'536;

}  // namespace

Mirror::Mirror(EntityManager& entities, bool adopts_schema, Limits limits, bool inherits)
    : entities_(entities), limits_(limits), dictionary_(entities.schema(), adopts_schema) {
  for (Entity& entity : entities) {
    if (entity.is_replica()) inherits ? enrol(entity) : Access::destroy(entity, Removal::left_view);
  }
}

bool Mirror::follow_schema() {
  if (!dictionary_.follow_schema()) return false;
  seating_.follow_dictionary();
  return true;
}

bool Mirror::apply(Tick tick, unsigned epoch_bits, std::string_view items) {
  letters_.clear();
  if (!seating_.admit(tick)) return false;
  for (; !graves_by_age_.empty() && graves_by_age_.front().first + history_ticks < newest();
       graves_by_age_.pop_front()) {
    const auto [buried_at, id] = graves_by_age_.front();
    if (const auto grave = graves_.find(id); grave != graves_.end() && grave->second == buried_at) graves_.erase(grave);
  }
  bool whole = true;
  while (!items.empty()) {
    if (wire::starts_chunk(items.front())) {
      const wire::Codebook* book = dictionary_.book(epoch_bits);
      const auto size = book != nullptr ? seating_.read_chunk(items, *book, tick) : std::nullopt;
      if (!size) return false;
      items.remove_prefix(*size);
      continue;
    }
    InputArchive in(items);
    try {
      while (!in.rest().empty() && !wire::starts_chunk(in.rest().front())) whole &= apply_item(in, tick);
    } catch (const NotYetKnown&) {
      return false;
    }
    items = in.rest();
  }
  return whole;
}

bool Mirror::apply_item(InputArchive& in, Tick tick) {
  switch (wire::kind_of_item(in.rest().front())) {
    case ItemKind::piece:
      return apply_piece(wire::Piece::read(in), tick);
    case ItemKind::check:
      check(wire::Check::read(in), tick);
      return true;
    case ItemKind::letter:
      letters_.push_back(wire::read_letter(in));
      return true;
    case ItemKind::deferred:
      in.take(1);
      updates_deferred_ = std::max(updates_deferred_, in.read_varint());
      return true;
    default:
      read_record(in);
      return apply_record(tick);
  }
}

Tick Mirror::latest_news(EntityId id) const {
  if (const Entity* entity = entities_.find(id)) return replicas_[Access::slot(*entity)].as_of;
  const auto grave = graves_.find(id);
  return grave != graves_.end() ? grave->second : 0;
}

bool Mirror::apply_record(Tick tick) {
  const EntityId id = header_.id;
  const Tick as_of = latest_news(id);
  Entity* entity = entities_.find(id);
  if (as_of == 0 && entity != nullptr && is_namesake(*entity))
    remove(*std::exchange(entity, nullptr), Removal::left_view);
  if (tick > as_of) {
    if (!assemblies_.empty()) drop_assembly(id, tick);
    if (entity != nullptr && header_.kind != ItemKind::left) update(*entity, as_of, tick);
    if (header_.kind == ItemKind::destroyed || header_.kind == ItemKind::left) return bury(entity, tick);
    if (entity == nullptr && header_.kind == ItemKind::update) {
      if (mismatch_.empty()) mismatch_ = "entity " + std::to_string(id.value()) + " is missing";
      return false;
    }
    if (entity == nullptr) entity = &create();
    seating_.stamp(Access::slot(*entity), tick);
  }
  return !header_.seat || (entity != nullptr && seating_.bind(*header_.seat, *entity, header_.row, row_, tick));
}

bool Mirror::bury(Entity* entity, Tick tick) {
  if (entity != nullptr) remove(*entity, header_.kind == ItemKind::left ? Removal::left_view : Removal::destroyed);
  // With no room to remember it, the server must say it again.
  const bool has_room = graves_by_age_.size() < limits_.max_entities + most_spare_graves;
  if (has_room) graves_by_age_.emplace_back(graves_[header_.id] = tick, header_.id);
  return has_room;
}

void Mirror::read_record(InputArchive& in) {
  const wire::Catalog& catalog = dictionary_.catalog();
  header_.read(in);
  require(header_.id && !is_local(header_.id), "a record has an impossible ID");
  if (header_.type >= catalog.size().types) throw NotYetKnown();
  for (const wire::PropertySet* set : {&header_.row, &header_.valued, &header_.bare}) {
    if (!set->empty() && set->back() >= catalog.size().properties) throw NotYetKnown();
  }

  row_.clear();
  changes_.clear();
  edits_.clear();
  for (const std::uint32_t property : header_.row) {
    const wire::Format& format = catalog[property];
    const std::size_t first = row_.size();
    row_.resize(first + wire::words_in(format.type.kind));
    require(is_fixed(format.type.kind) && row_.size() <= wire::max_row_words, "a row holds what no row can");
    wire::read_words(in, format, format.type.kind, &row_[first]);
    changes_.push_back({dictionary_.local_property(property), wire::value_of(format, format.type.kind, &row_[first])});
  }
  for (const std::uint32_t property : header_.valued) {
    const wire::Format& format = catalog[property];
    require(format.type.kind != Kind::none, "a record holds a server-only property");
    Change change{
        dictionary_.local_property(property), {}, edits_.size(), is_collection(format.type.kind) ? in.read_size() : 0};
    require(change.edits == 0 || header_.kind != ItemKind::spawn, "a spawn holds edits");
    for (std::size_t i = 0; i < change.edits; ++i) edits_.push_back(wire::read_edit(in, format));
    if (change.edits == 0) change.value = wire::read_value(in, format);
    dictionary_.require_readable(header_.id, property, change.value);
    for (const auto& edit : std::span(edits_).last(change.edits))
      dictionary_.require_readable(header_.id, property, edit.first.value);
    changes_.push_back(std::move(change));
  }
  for (std::size_t i = 0; header_.kind == ItemKind::spawn && i < header_.bare.size(); ++i) {
    changes_.push_back(
        {dictionary_.local_property(header_.bare[i]), Property::zero(catalog[header_.bare[i]].type.kind)});
  }
  std::erase_if(changes_, [](const Change& change) { return !change.local; });
}

Entity& Mirror::create() {
  wire::require_within(replica_count_ + 1, limits_.max_entities, "the number of entities in view", "max_entities");
  values_.clear();
  for (Change& change : changes_) values_.push_back({change.local, std::move(change.value)});
  Entity* entity = Access::create_replica(entities_, header_.id, dictionary_.local_type(header_.type), values_,
                                          header_.owner.value_or(ClientId()));
  require(entity != nullptr, "a spawn does not fit the schema");
  enrol(*entity);
  return *entity;
}

void Mirror::enrol(const Entity& entity) {
  ++replica_count_;
  replicas_.resize(std::max<std::size_t>(replicas_.size(), Access::slot(entity) + 1));
}

// An inherited replica may be from another world, where its ID meant an entity of another type.
bool Mirror::is_namesake(const Entity& entity) const {
  return header_.kind == ItemKind::spawn &&
         Access::layout(entity).family.type->index != dictionary_.local_type(header_.type);
}

void Mirror::update(Entity& entity, Tick as_of, Tick tick) {
  for (const Change& change : changes_) {
    if (change.edits == 0)
      require(Access::assign(entity, change.local, change.value), "a value does not fit the schema");
    for (const auto& [edit, age] : std::span(edits_).subspan(change.first_edit, change.edits)) {
      if (age >= tick - as_of) continue;
      // A collection that is new to an entity comes whole. An edit would start it from a copy of the default.
      if ((entity.has(change.local) && Access::apply(entity, change.local, edit)) || !mismatch_.empty()) continue;
      mismatch_ = describe_mismatch(entity, entities_.schema().find(change.local)->name, "does not take an edit");
    }
  }
  if (header_.complete) remove_unlisted(entity);
  if (header_.owner || header_.kind == ItemKind::spawn) Access::set_owner(entity, header_.owner.value_or(ClientId()));
}

void Mirror::remove_unlisted(Entity& entity) {
  std::vector<std::uint32_t> listed;
  for (const wire::PropertySet* set : {&header_.row, &header_.valued, &header_.bare}) {
    for (const std::uint32_t property : *set) {
      if (const PropertyId local = dictionary_.local_property(property)) listed.push_back(local.index);
    }
  }
  std::ranges::sort(listed);
  for (std::size_t column = Access::layout(entity).columns.size(); column-- > 0;) {
    const PropertyId id = Access::layout(entity).columns[column].info->id;
    if (!std::ranges::binary_search(listed, id.index)) Access::remove(entity, id);
  }
}

void Mirror::remove(Entity& entity, Removal removal) {
  seating_.unbind(entity);
  --replica_count_;
  Access::destroy(entity, removal);
}

void Mirror::remove_older_than(Tick tick) {
  for (Entity& entity : entities_) {
    if (entity.is_replica() && replicas_[Access::slot(entity)].as_of < tick) remove(entity, Removal::left_view);
  }
  std::erase_if(assemblies_, [&](const auto& entry) { return entry.second.tick < tick; });
}

bool Mirror::apply_piece(const wire::Piece& piece, Tick tick) {
  // Well above what a server has under way at once. The rest are of transfers that it gave up.
  constexpr std::size_t most_assemblies = 1024;
  require(piece.id && !is_local(piece.id) && piece.age < tick, "a piece has an impossible ID or age");
  wire::require_within(piece.total, limits_.max_entity_bytes, "the size of an entity", "max_entity_bytes");
  const Tick made_at = tick - piece.age;
  if (made_at <= latest_news(piece.id)) return true;

  drop_assembly(piece.id, made_at - 1);
  if (!assemblies_.contains(piece.id)) {
    std::uint64_t bytes = piece.total;
    for (const auto& [id, other] : assemblies_) bytes += other.total;
    if (assemblies_.size() == most_assemblies || bytes / 8 > limits_.max_entity_bytes + (1 << 20)) return false;
    assemblies_[piece.id] = {made_at, piece.total};
  }
  Assembly& assembly = assemblies_[piece.id];
  if (assembly.tick != made_at) return true;
  require(assembly.total == piece.total, "the pieces of a record disagree on its size");
  assembly.flow.store(piece.offset, piece.bytes);
  if (assembly.flow.ready().size() < assembly.total) return true;

  // Applying the first record drops the assembly, and linked entities' records may follow it. Either all of
  // those can be read, or none is applied.
  const std::string records(assembly.flow.ready());
  InputArchive in(records);
  const auto read_next = [&](InputArchive& from) {
    read_record(from);
    require(!header_.seat, "a record in pieces takes a seat");  // That needs a tick within the history.
  };
  read_next(in);
  require(header_.id == piece.id, "a record does not match its pieces");
  if (in.rest().empty()) return apply_record(made_at);
  while (!in.rest().empty()) read_next(in);
  bool whole = true;
  for (InputArchive again(records); !again.rest().empty(); whole &= apply_record(made_at)) read_next(again);
  return whole;
}

void Mirror::drop_assembly(EntityId id, Tick until) {
  const auto found = assemblies_.find(id);
  if (found != assemblies_.end() && found->second.tick <= until) assemblies_.erase(found);
}

void Mirror::check(const wire::Check& check, Tick tick) {
  require(!is_local(check.id), "a check has an impossible ID");
  if (tick != newest() || !mismatch_.empty()) return;
  if (check.id) {
    if (check.acknowledged || latest_news(check.id) == tick)
      mismatch_ = find_mismatch(check, entities_, dictionary_, tick);
  } else if (check.entities != replica_count_) {
    mismatch_ =
        "the mirror has " + std::to_string(replica_count_) + " entities and the view " + std::to_string(check.entities);
  }
}

}  // namespace tandem::replication
