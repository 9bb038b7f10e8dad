#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tandem/entity_manager.hpp>

#include "truth.hpp"

namespace bench {

/// Each client owns one entity and sees what is around it.
struct Views {
  float radius;
  std::vector<Index> avatars;
  Grid grid;
};

/// A game for the server to run. The same one always plays out the same way.
class Workload {
 public:
  Workload(std::size_t capacity, std::size_t client_count, int rate)
      : truth(capacity), entities(capacity), clients(client_count), tick_rate(rate) {}
  virtual ~Workload() = default;

  /// Works out the next tick, which is the game's own cost. False when a recording has ended.
  virtual bool advance() = 0;
  /// Writes that tick to the world, and does nothing else: this is timed.
  virtual void apply(tandem::EntityManager& world) = 0;
  virtual Fingerprint read(const tandem::Entity& mirrored) const = 0;
  /// The checksum of the world that other libraries' harnesses print, to prove that all ran the same game.
  virtual std::optional<std::uint32_t> digest() const { return std::nullopt; }
  /// Whether each tick updates every entity for every client, so that bytes can be counted by the update.
  virtual bool updates_everything() const { return false; }

  tandem::Schema schema;
  Truth truth;
  std::vector<Index> spawned;             ///< In this tick.
  std::vector<tandem::Entity*> entities;  ///< The server's, by index.
  std::optional<Views> views;             ///< Without them, every client sees everything.
  std::size_t clients;
  int tick_rate;
};

/// A count of entities or clients under --scale.
inline Index scaled(Index count, double scale) { return static_cast<Index>(std::max(1.0, std::round(count * scale))); }

/// `name` is arena, world or idle.
std::unique_ptr<Workload> make_walkers(const std::string& name, double scale);
std::unique_ptr<Workload> make_bodies(double scale);
std::unique_ptr<Workload> make_physics(double scale);
std::unique_ptr<Workload> make_objects(double scale);
/// Replays NAME.csv as NAME.json describes it. Throws for a bad file.
std::unique_ptr<Workload> load_trace(const std::string& csv_path);

}  // namespace bench
