#include <algorithm>
#include <unordered_set>

#include "content/state.hpp"
#include "store/failure.hpp"
#include "store/progress.hpp"

namespace tandem::content {
namespace {

using store::Failure;
using store::value_of;

void check_and_convert(const Schema& schema, Entry& entry) {
  const TypeInfo* type = schema.find_type(entry.type);
  if (type == nullptr) throw Failure(ErrorCode::not_found, "there is no type '" + entry.type + "'; declare it");
  entry.transient = type->transient;
  Row converted;
  for (auto& [id, value] : value_of(schema.resolve(entry.values)))
    set_value(converted, schema.find(id)->name, std::move(value));
  entry.values = std::move(converted);
  if (entry.scatter != Vec3() && (entry.values.empty() || !is_position(entry.values.back().value.kind())))
    throw Failure(ErrorCode::invalid_argument, "a spawn with a scatter needs a position as its last property");
}

// The position is chosen before the entity is created, since an action such as wander reads it at creation.
void create_entity(State& state, const Item& item) {
  const Entry& entry = item.entry;
  Row values = scattered(entry.values, entry.scatter, state.random);
  if (entry.key != 0 && !entry.id && !entry.transient) values.push_back({std::string(origin_name), entry.key});
  const Entity* entity = value_of(state.server->entities().create(entry.type, values, entry.id));
  if (item.respawn_seconds) state.replaceable.emplace(entity->id(), &item);
}

/// Follows the loaded members of the spawns that respawn, and makes the missing ones due.
void find_members(State& state) {
  std::unordered_map<std::uint64_t, Item*> spawns;
  for (Item& item : state.items) {
    if (!item.respawn_seconds) continue;
    item.due = item.entry.count;
    if (item.entry.key != 0) spawns[item.entry.key] = &item;
  }
  if (spawns.empty()) return;
  EntityManager& entities = state.server->entities();
  const Key<std::uint64_t> origin = value_of(entities.schema().find<std::uint64_t>(origin_name));
  for (const Entity& entity : entities) {
    const auto spawn = spawns.find(entity.get(origin));
    if (spawn == spawns.end() || spawn->second->due == 0) continue;
    --spawn->second->due;
    state.replaceable.emplace(entity.id(), spawn->second);
  }
}

void create_due(State& state, const LogCallback& log) {
  store::Progress progress({.log = log}, "creating entities");
  const auto create_entities = [&](const Item& item) {
    for (std::uint32_t i = 0; i < item.due; ++i) {
      create_entity(state, item);
      progress.step();
    }
  };
  const Batch batch(state.server->entities());  // So that on_created finds the targets of references.
  // Entities with an ID go first, so that no other is given that ID.
  for (const Item& item : state.items) {
    if (item.entry.id) create_entities(item);
  }
  if (state.spare_ids > 0) value_of(state.server->entities().reserve_ids(state.spare_ids));
  const auto is_single = [](const Item& item) { return item.entry.part == Entry::Part::entity; };
  for (const Item& item : state.items) {
    if (!item.entry.id && is_single(item)) create_entities(item);
  }
  std::erase_if(state.items, is_single);
  state.items.shrink_to_fit();

  find_members(state);
  for (const Item& item : state.items) create_entities(item);
  if (std::ranges::none_of(state.items, [](const Item& item) { return item.respawn_seconds.has_value(); })) return;
  state.destructions = state.server->entities().on_destroyed([&state](const Entity& entity, Removal) {
    if (const auto gone = state.replaceable.extract(entity.id()))
      state.respawns.emplace(state.now + *gone.mapped()->respawn_seconds, gone.mapped());
  });
}

}  // namespace
}  // namespace tandem::content

namespace tandem::dedicated {

using content::Entry;

Result<Content> Content::make(Server& server, std::vector<EntityRow> entities,
                              const std::vector<data::SpawnRule>& spawns) {
  auto state = std::make_unique<content::State>(content::State{server.handle()});
  state->items.reserve(entities.size() + spawns.size());
  for (EntityRow& row : entities)
    state->items.push_back({{Entry::Part::entity, std::move(row.type), std::move(row.values), row.id}, 1});
  for (const data::SpawnRule& rule : spawns) {
    state->items.push_back({{Entry::Part::spawn, rule.type, rule.properties, {}, rule.count, rule.scatter},
                            rule.count,
                            rule.respawn_seconds});
  }
  return store::attempt("the content cannot be used: ", [&] {
    std::unordered_set<EntityId> ids;
    for (content::Item& item : state->items) {
      content::check_and_convert(server.entities().schema(), item.entry);
      if (is_local(item.entry.id)) throw store::Failure(ErrorCode::out_of_range, "an ID must be below 2^63");
      if (item.entry.id && !ids.insert(item.entry.id).second)
        throw store::Failure(ErrorCode::invalid_argument, label_of(item.entry.id) + " is there twice");
    }
    return Content(std::move(state));
  });
}

Content::Content(std::unique_ptr<content::State> state) : state_(std::move(state)) {}
Content::Content(Content&&) noexcept = default;
Content& Content::operator=(Content&&) noexcept = default;
Content::~Content() = default;

Result<void> Content::create(const LogCallback& log) {
  if (!state_->server || std::exchange(state_->created, true)) return {};
  return store::attempt("cannot create the content: ", [&] { content::create_due(*state_, log); });
}

void Content::update(double seconds) {
  auto& respawns = state_->respawns;
  state_->now += seconds;
  while (state_->server && !respawns.empty() && respawns.begin()->first <= state_->now) {
    const content::Item& item = *respawns.extract(respawns.begin()).mapped();
    (void)store::attempt("", [&] { content::create_entity(*state_, item); });  // create() logs a failure.
  }
}

Result<Entity*> Content::spawn(const data::SpawnRule& rule) {
  return store::attempt("", [&] {
    if (!state_->server) throw store::Failure(ErrorCode::invalid_state, "the server is gone");
    EntityManager& entities = state_->server->entities();
    Entry entry{.type = rule.type, .values = rule.properties, .scatter = rule.scatter};
    content::check_and_convert(entities.schema(), entry);
    return store::value_of(
        entities.create(entry.type, content::scattered(entry.values, entry.scatter, state_->random)));
  });
}

}  // namespace tandem::dedicated
