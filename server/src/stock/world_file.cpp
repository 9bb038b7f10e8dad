#include <tandem/dedicated.hpp>

#include <algorithm>
#include <unordered_set>

#include "base/native_path.hpp"
#include "content/report.hpp"
#include "content/state.hpp"
#include "stock/players.hpp"
#include "stock/tables.hpp"
#include "text.hpp"

namespace tandem::dedicated {
namespace {

/// A reference to an ID that no row has is far more often a slip than a reference to what play will make.
void warn_of_loose_references(const std::vector<EntityRow>& rows, const std::vector<data::SpawnRule>& spawns) {
  std::unordered_set<EntityId> ids{EntityId()};
  for (const EntityRow& row : rows) ids.insert(row.id);
  content::Findings findings;
  const auto check_values = [&](const std::string& type, const Row& values) {
    for (const NamedValue& each : values) {
      const auto check = [&](const Property& value) {
        if (value.kind() == Kind::entity && !ids.contains(value.stored<EntityId>()))
          findings.add("the '" + each.name + "' of a '" + type + "' names an ID that the content lacks",
                       label_of(value.stored<EntityId>()));
      };
      check(each.value);
      if (!is_collection(each.value.kind())) continue;
      std::ranges::for_each(each.value.stored<Collection>().elements(), check);
      for (const auto& [key, value] : each.value.stored<Collection>().entries())
        std::ranges::for_each(std::array{key, value}, check);
    }
  };
  for (const EntityRow& row : rows) check_values(row.type, row.values);
  for (const data::SpawnRule& spawn : spawns) check_values(spawn.type, spawn.properties);
  for (const std::string& line : findings.lines()) log(LogLevel::warning, line);
}

/// The game that a world file describes: its entities, its spawn rules, and an entity for each player.
class WorldFile final : public Game {
 public:
  explicit WorldFile(std::string path) : path_(std::move(path)) {}

  Schema schema() const override { return {}; }

  Result<void> start(Server& server) override {
    const data::Source source(path_);
    Schema& schema = server.entities().schema();
    const data::LoadOptions options{.other_keys = {"server", "spawns", "sql", "csv", "player", "interest"}};
    if (Result<void> loaded = data::load_schema(schema, source, options); !loaded) return loaded;
    Result<data::Rules> rules = data::load_rules(schema, source);
    if (!rules) return rules.error();
    rules_ = *std::move(rules);
    if (Result<void> read = read_content(server, source); !read) return read;

    players_.emplace(server, store(), rules_, [this] { return content_->spawn(*rules_.player); });
    return players_->start();
  }

  Content* content() override { return &*content_; }

  Result<void> resume(Server& /*server*/) override {
    players_->destroy_guests();
    return {};
  }

 private:
  Result<void> read_content(Server& server, const data::Source& source) {
    auto rows = data::read_entities(server.entities(), source);
    if (!rows) return rows.error();
    auto tables = read_tables(server.entities().schema(), rules_, native_path(path_).parent_path().string());
    if (!tables) return tables.error();
    std::ranges::move(*tables, std::back_inserter(*rows));
    warn_of_loose_references(*rows, rules_.spawns);
    Result<Content> made = Content::make(server, *std::move(rows), rules_.spawns);
    if (!made) return Error{made.error().code, path_ + ": " + made.error().message};
    content_.emplace(*std::move(made)).state().is_world_file = true;
    return {};
  }

  std::string path_;
  data::Rules rules_;
  std::optional<Content> content_;
  std::optional<Players> players_;
};

}  // namespace

std::unique_ptr<Game> game_from_file(const std::string& world_file) { return std::make_unique<WorldFile>(world_file); }

}  // namespace tandem::dedicated
