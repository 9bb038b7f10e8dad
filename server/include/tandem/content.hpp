#pragma once

// The entities that a game's files put into its world, as opposed to those that play makes.

#include <memory>
#include <vector>

#include <tandem/data/rules.hpp>
#include <tandem/entity_row.hpp>
#include <tandem/server.hpp>

namespace tandem::content {
struct State;
}

namespace tandem::dedicated {

/// Creates a game's content, and respawns it. A store that is given the content remembers it, so that at the next start
/// what the files have changed takes effect, and what only play has changed stays.
class Content {
 public:
  /// Checks the rows and rules against the server's schema, which must be complete. It creates nothing yet.
  static Result<Content> make(Server& server, std::vector<EntityRow> entities,
                              const std::vector<data::SpawnRule>& spawns = {});
  Content(Content&&) noexcept;
  Content& operator=(Content&&) noexcept;
  ~Content();

  /// Creates all of it, for a world with no store. It does nothing once it, or Store::load, has run.
  /// `log` hears how far it has got, every two seconds.
  Result<void> create(const LogCallback& log = {});
  /// Replaces the destroyed members of spawns whose `respawn_seconds` have passed. Call it before each tick.
  void update(double seconds);
  /// Creates one entity by the rule, as for a player. It is not part of the content.
  Result<Entity*> spawn(const data::SpawnRule& rule);

  /// For the store.
  content::State& state() { return *state_; }

 private:
  explicit Content(std::unique_ptr<content::State> state);

  std::unique_ptr<content::State> state_;
};

}  // namespace tandem::dedicated
