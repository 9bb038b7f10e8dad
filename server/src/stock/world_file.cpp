#include <tandem/dedicated.hpp>

#include "base/native_path.hpp"
#include "stock/players.hpp"
#include "stock/spawner.hpp"
#include "stock/tables.hpp"

namespace tandem::dedicated {
namespace {

/// The game that a world file describes: its entities, its spawn rules, and an entity for each player.
class WorldFile final : public Game {
 public:
  explicit WorldFile(std::string path) : path_(std::move(path)) {}

  Schema schema() const override { return {}; }

  Result<void> start(Server& server) override {
    Schema& schema = server.entities().schema();
    const data::LoadOptions options{.other_keys = {"server", "spawns", "sql", "csv", "player", "interest"}};
    if (Result<void> loaded = data::load_schema(schema, source_, options); !loaded) return loaded;
    Result<data::Rules> rules = data::load_rules(schema, source_);
    if (!rules) return rules.error();
    rules_ = *std::move(rules);

    spawner_.emplace(server, rules_);
    players_.emplace(server, store(), rules_, [this] { return spawner_->spawn(*rules_.player); });
    return players_->start();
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
    const Schema& schema = server.entities().schema();
    auto rows = read_tables(schema, rules_, native_path(path_).parent_path().string());
    if (!rows) return rows.error();
    if (saved) std::erase_if(*rows, [&](const EntityRow& row) { return !schema.find_type(row.type)->transient; });
    if (const auto created = create_rows(server.entities(), *rows); !created) return created.error();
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

  std::string path_;
  data::Source source_{path_};
  data::Rules rules_;
  std::optional<Spawner> spawner_;
  std::optional<Players> players_;
};

}  // namespace

std::unique_ptr<Game> game_from_file(const std::string& world_file) { return std::make_unique<WorldFile>(world_file); }

}  // namespace tandem::dedicated
