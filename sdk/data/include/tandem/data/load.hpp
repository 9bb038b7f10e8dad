#pragma once

// Loads properties, types and entities from TOML. An error names the file, line and key, and nothing is loaded.

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tandem/entity_row.hpp>

namespace tandem::data {

/// How files spell each Audience, indexed by its number.
inline constexpr std::array<std::string_view, 6> audience_names = {"everyone", "owner",  "others",
                                                                   "server",   "nearby", "room"};

/// A file, or text in memory. It is parsed once, however many calls are given it.
struct Source {
  template <std::convertible_to<std::filesystem::path> Path>
  Source(const Path& file) {
    if constexpr (std::convertible_to<const Path&, std::string_view>) {
      name = file;  // It is UTF-8, which a path on Windows would not assume.
    } else {
      name = std::filesystem::path(file).string();
    }
  }

  /// `label` stands for the file's name in errors.
  static Source from_text(std::string toml, const std::string& label = "text") {
    Source source(label);
    source.text = std::move(toml);
    return source;
  }

  std::string name;
  std::optional<std::string> text;
  mutable std::shared_ptr<const void> parsed;  ///< The loaders' own.
};

/// Builds one of the game's own actions from the other keys of its table. It is called twice, first with a copy of the
/// schema to try the file out, so take keys from the schema that it is given.
using ActionReader = std::function<Result<ActionMaker>(const Schema& schema, const Row& arguments)>;

struct LoadOptions {
  /// By the name that files use, beside the stock actions.
  std::map<std::string, ActionReader, std::less<>> actions{};
  /// Top-level keys that belong to the program, such as its settings. Any other unknown key is an error.
  std::vector<std::string> other_keys{};
  /// Create local entities, as a client must.
  bool local = false;
};

/// Declares a world's `properties` and `types`, and creates its `entities`. Gives their IDs in the file's order.
/// Callbacks run once all exist.
Result<std::vector<EntityId>> load_world(EntityManager& entities, const Source& source,
                                         const LoadOptions& options = {});

/// Only the `properties` and `types` of a world.
Result<void> load_schema(Schema& schema, const Source& source, const LoadOptions& options = {});

enum class Which : std::uint8_t { all, transient };

/// Only the `entities` of a world whose schema is loaded. Those of transient types are the ones that a save lacks.
Result<std::vector<EntityId>> load_entities(EntityManager& entities, const Source& source, Which which = Which::all);

/// The same `entities`, checked as if they were to be created in the manager, but not created.
Result<std::vector<EntityRow>> read_entities(EntityManager& entities, const Source& source);

/// A file that holds one entity: `type`, `id` and `properties`, each optional.
Result<EntityId> load_entity(EntityManager& entities, const Source& source, const LoadOptions& options = {});

}  // namespace tandem::data
