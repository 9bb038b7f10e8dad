#include <queue>

#include <tandem/data/dump.hpp>

#include "admin/filter.hpp"

namespace tandem::dedicated::admin {
namespace {

Json values_as_json(const Row& row) {
  Json values = Json::object();
  for (const auto& [name, value] : row) values[name] = Json::parse(data::to_json(value));
  return values;
}

/// A copy of an entity, taken on the main thread and turned into JSON on an HTTP thread. Large values are shared.
struct EntityCopy {
  /// With a `client`, it holds only the properties that this client gets. With `only`, just the one of that name.
  EntityCopy(Server& server, const Entity& entity, ClientId client = {}, const std::optional<std::string>& only = {})
      : id(entity.id()), type(entity.type()), owner(entity.owner()) {
    if (!only) properties = entity.properties();
    if (only && entity.has(*only)) properties = {{*only, entity.get(*only)}};
    if (!client) return;
    std::erase_if(properties, [&](const NamedValue& property) {
      return !server.interest().sees(client, id, entity.schema().find(property.name)->id);
    });
  }

  Json json() const { return entity_json(id, type, owner, properties); }

  EntityId id;
  std::string type;
  ClientId owner;
  Row properties;
};

/// A page of large entities ends early, or one request could take many times the memory of the world.
std::string page_text(const std::deque<EntityCopy>& page, std::size_t matched, Json next) {
  constexpr std::size_t enough_bytes = 4 << 20;
  std::string entities;
  for (const EntityCopy& copy : page) {
    if (!entities.empty()) entities += ',';
    entities += text_of(copy.json());
    if (entities.size() < enough_bytes || &copy == &page.back()) continue;
    next = std::to_string(copy.id.value());
    break;
  }
  return R"({"entities":[)" + entities + R"(],"matched":)" + std::to_string(matched) + R"(,"next":)" + next.dump() +
         '}';
}

EntityId id_in(const ApiCall& call) { return EntityId(call.number<std::uint64_t>("id", 0)); }

Entity& require_entity(Server& server, EntityId id) {
  Entity* entity = server.entities().find(id);
  if (entity == nullptr) throw HttpError{404, "there is no " + label_of(id)};
  return *entity;
}

std::optional<ClientId> owner_in(const Json& body) {
  if (!body.contains("owner")) return std::nullopt;
  const std::optional<std::uint32_t> owner = parse_number<std::uint32_t>(body["owner"].dump());
  if (!owner) throw HttpError{400, "owner must be a client's number, or 0 for none"};
  return ClientId(*owner);
}

/// Runs `change`, which gives an entity, as one Batch. The game's callbacks follow, and may even destroy the entity.
template <class Change>
Json changed_by(Context& context, const Json& body, const std::string& verb, Change change) {
  const Row values = values_in(context, body);
  const std::optional<ClientId> owner = owner_in(body);
  std::optional<EntityCopy> copy;
  on_main_thread(context, [&] {
    require_client(context.server, owner.value_or(ClientId()));
    const Batch batch(context.server.entities());
    Entity& entity = change(values);
    if (owner) entity.set_owner(*owner);
    copy.emplace(context.server, entity);
  });
  log(LogLevel::info, "admin: " + verb + " " + label_of(copy->id) + ": " + text_of(body).substr(0, 200));
  return copy->json();
}

}  // namespace

Json entity_json(EntityId id, const std::string& type, ClientId owner, const Row& properties) {
  return {{"id", std::to_string(id.value())},
          {"type", type},
          {"owner", owner.value()},
          {"properties", values_as_json(properties)}};
}

Row values_in(Context& context, const Json& body) {
  const Json given = body.value("properties", Json::object());
  if (!given.is_object()) throw HttpError{400, "properties must be an object"};
  Row row;
  for (const auto& member : given.items()) row.push_back({member.key(), {}});
  std::vector<ValueType> types;
  on_main_thread(context, [&] {
    for (const NamedValue& named : row) {
      const PropertyInfo* info = context.server.entities().schema().find(named.name);
      if (info == nullptr) throw HttpError{400, "the schema has no property \"" + named.name + "\""};
      types.push_back(*info);
    }
  });
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Json& json = given[row[i].name];
    if (json.is_null()) continue;
    const Result<Property> value = data::from_json(json.dump(), types[i]);
    if (!value) throw HttpError{400, row[i].name + ": " + value.error().message};
    row[i].value = *value;
  }
  return row;
}

std::string list_entities(Context& context, const ApiCall& call) {
  const Filter filter(context, call);
  const EntityId after(call.number<std::uint64_t>("after", 0));
  const auto limit = call.number<std::size_t>("limit", 100, 1, 1000);
  const auto only = call.parameters.contains("only") ? std::optional(call.text("only")) : std::nullopt;

  std::size_t matched = 0;
  std::priority_queue<EntityId> lowest;  // One more than a page, to tell whether another page follows.
  scan(context, [&](const Entity& entity) {
    if (!filter.admits(entity)) return;
    ++matched;
    if (entity.id() <= after || (lowest.size() > limit && entity.id() > lowest.top())) return;
    lowest.push(entity.id());
    if (lowest.size() > limit + 1) lowest.pop();
  });
  Json next;
  if (lowest.size() > limit) {
    lowest.pop();
    next = std::to_string(lowest.top().value());
  }

  std::deque<EntityCopy> page;
  in_steps(context, [&] {
    if (lowest.empty()) return true;
    if (const Entity* entity = context.server.entities().find(lowest.top()))
      page.emplace_front(context.server, *entity, filter.viewer().client, only);
    lowest.pop();
    return false;
  });
  return page_text(page, matched, next);
}

Json read_entity(Context& context, const ApiCall& call) {
  const ClientId client(call.number<std::uint32_t>("client", 0));
  std::optional<EntityCopy> copy;
  on_main_thread(context, [&] {
    require_client(context.server, client);
    const Entity& entity = require_entity(context.server, id_in(call));
    if (client && !context.server.interest().sees(client, entity.id()))
      throw HttpError{404, "client " + std::to_string(client.value()) + " does not see " + label_of(entity.id())};
    copy.emplace(context.server, entity, client);
  });
  return copy->json();
}

Json edit_entity(Context& context, const ApiCall& call) {
  Row before;
  Json reply = changed_by(context, call.object({"properties", "owner"}), "edited", [&](const Row& values) -> Entity& {
    Entity& entity = require_entity(context.server, id_in(call));
    for (const NamedValue& named : values) before.push_back({named.name, entity.get(named.name)});
    if (const Status filled = entity.fill(values); !filled) throw HttpError{400, filled.error().message};
    for (const auto& [name, value] : values) {
      if (value.empty()) entity.remove(name);
    }
    return entity;
  });
  reply["previous"] = values_as_json(before);
  return reply;
}

Json spawn_entity(Context& context, const ApiCall& call) {
  const Json body = call.object({"type", "properties", "owner"});
  const Json type = body.value("type", Json(""));
  return changed_by(context, body, "spawned", [&](const Row& values) -> Entity& {
    EntityManager& entities = context.server.entities();
    if (!type.is_string() || entities.schema().find_type(type.get<std::string>()) == nullptr)
      throw HttpError{400, "the schema has no type " + text_of(type)};
    const Result<Entity*> entity = entities.create(type.get<std::string>(), values);
    if (!entity) throw HttpError{400, entity.error().message};
    return **entity;
  });
}

Json destroy_entity(Context& context, const ApiCall& call) {
  on_main_thread(context, [&] { context.server.entities().destroy(require_entity(context.server, id_in(call)).id()); });
  log(LogLevel::info, "admin: destroyed " + label_of(id_in(call)));
  return Json::object();
}

}  // namespace tandem::dedicated::admin
