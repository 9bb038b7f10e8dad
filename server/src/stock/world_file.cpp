#include <tandem/dedicated.hpp>

#include "base/native_path.hpp"
#include "config/settings.hpp"
#include "stock/spawner.hpp"

namespace tandem::dedicated {
namespace {

/// The game that a world file describes: its entities, its spawn rules, and an entity for each player.
class WorldFile final : public Game {
 public:
  explicit WorldFile(std::string path) : path_(std::move(path)) {}

  Schema schema() const override { return {}; }

  Result<void> start(Server& server) override {
    Schema& schema = server.entities().schema();
    const data::LoadOptions options{.other_keys = {"server", "spawns", "sql", "player", "interest"}};
    if (Result<void> loaded = data::load_schema(schema, source_, options); !loaded) return loaded;
    Result<data::Rules> rules = data::load_rules(schema, source_);
    if (!rules) return rules.error();
    rules_ = *std::move(rules);

    spawner_.emplace(server, rules_);
    if (!rules_.player) return {};
    if (store() != nullptr)
      store()->on_joined([this, &server](ClientId client, const auto& returned) { join(server, client, returned); });
    else
      server.on_connected([this, &server](ClientId client) { join(server, client, {}); });
    server.on_disconnected([this, &server](ClientId client, const Reason&) { leave(server, client); });
    if (!rules_.radius) return {};
    // So that a client sees nothing by distance until it has an entity, even before anyone's first watch().
    if (Status scoped = server.interest().set_scope(Scope::watched); !scoped) return scoped;
    return server.interest().set_position({rules_.position}, rules_.axes);
  }

  Result<void> populate(Server& server) override { return fill(server, false); }

  Result<void> resume(Server& server) override {
    if (rules_.player) clear_orphans(server);
    return fill(server, true);
  }

  void update(Server& /*server*/, double /*seconds*/) override { spawner_->update(); }

 private:
  /// Creates the file's entities. In a saved world, only those that a save does not hold.
  Result<void> fill(Server& server, bool saved) {
    const data::Source source = std::exchange(source_, path_);  // Frees the parsed file on return.
    const auto loaded =
        data::load_entities(server.entities(), source, saved ? data::Which::transient : data::Which::all);
    if (!loaded) return loaded.error();
    const std::string folder = native_path(path_).parent_path().string();
    for (const auto& [database, query, place] : rules_.sql) {
      const auto spawned =
          spawn_rows(server.entities(), locate(folder, database), query, saved ? Rows::transient : Rows::all);
      if (!spawned) return Error{spawned.error().code, place + ": " + spawned.error().message};
    }
    return spawner_->fill(saved);
  }

  /// Destroys the entities that players with no ticket left in the save when the server crashed.
  void clear_orphans(Server& server) {
    std::size_t cleared = 0;
    for (const Entity& entity : server.entities()) {
      if (entity.type() == rules_.player->type && server.entities().destroy(entity.id())) ++cleared;
    }
    if (cleared > 0) log(LogLevel::info, "destroyed " + std::to_string(cleared) + " player entities that had no user");
  }

  /// Gives the player an entity to own and to see from: the one that the store has returned, or a new one.
  void join(Server& server, ClientId client, const std::vector<EntityId>& returned) {
    const auto is_player = [&](EntityId id) {
      const Entity* entity = server.entities().find(id);
      return entity != nullptr && entity->type() == rules_.player->type;
    };
    const auto found = std::ranges::find_if(returned, is_player);
    const Result<Entity*> entity =
        found != returned.end() ? server.entities().find(*found) : spawner_->spawn(*rules_.player);
    if (!entity) {
      server.disconnect(client, {ReasonCode::limit_exceeded, entity.error().message});
      return;
    }
    (*entity)->set_owner(client);
    player_entities_[client] = (*entity)->id();
    if (rules_.radius) (void)server.interest().watch(client, (*entity)->id(), *rules_.radius);  // It logs a failure.
  }

  void leave(Server& server, ClientId client) {
    const auto entry = player_entities_.extract(client);
    const Entity* entity = entry ? server.entities().find(entry.mapped()) : nullptr;
    if (entity == nullptr) return;
    const bool store_keeps_it = store() != nullptr && server.admission().find(client)->user &&
                                !entity->schema().find_type(entity->type())->transient;
    if (!store_keeps_it) server.entities().destroy(entity->id());
  }

  std::string path_;
  data::Source source_{path_};
  data::Rules rules_;
  std::optional<Spawner> spawner_;
  std::unordered_map<ClientId, EntityId> player_entities_;
};

}  // namespace

std::unique_ptr<Game> game_from_file(const std::string& world_file) { return std::make_unique<WorldFile>(world_file); }

}  // namespace tandem::dedicated
