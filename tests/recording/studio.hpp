#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include <tandem/recording.hpp>

#include "support/stage.hpp"

namespace tandem::test {

/// Every entity of a world, as a recording should hold it.
struct Picture {
  struct Portrait {
    std::string type;
    ClientId owner;
    std::map<std::string, Property> values;
    bool operator==(const Portrait&) const = default;
  };

  Picture() = default;
  explicit Picture(const EntityManager& entities, bool with_secrets = true) {
    for (const Entity& entity : entities) {
      if (is_local(entity.id())) continue;
      Portrait& portrait = portraits[entity.id()] = {entity.type(), entity.owner()};
      for (const auto& [name, value] : entity.properties()) {
        const PropertyInfo& info = *entities.schema().find(name);
        if (with_secrets || info.options.audience == Audience::everyone) portrait.values[name] = rounded(info, value);
      }
    }
  }
  bool operator==(const Picture&) const = default;

  std::map<EntityId, Portrait> portraits;
};

inline std::string outcome(const Status& status) { return status ? "fine" : status.error().message; }

/// A stage with a random game, a scratch file, and what a recording should show at each tick.
class Studio : public Stage {
 public:
  Studio() = default;
  Studio(const Studio&) = delete;
  Studio& operator=(const Studio&) = delete;
  ~Studio() { std::filesystem::remove(path); }

  template <class Source>
  Recorder record(Source& source, RecorderOptions options = {}) {
    options.log = [this](LogLevel, std::string_view line) { log.emplace_back(line); };
    Result<Recorder> recorder = Recorder::start(source, path, std::move(options));
    REQUIRE_MESSAGE(static_cast<bool>(recorder), recorder.error().message);
    return *std::move(recorder);
  }

  /// The fixtures are recordings of this game, so what it does must stay the same.
  void play(int ticks) {
    for (; ticks > 0; --ticks) {
      if (cast.size() < 8 || chance(4)) cast.push_back(spawn({}, chance(2) ? "orc" : "").id());
      for (const EntityId id : cast) act(*world().find(id));
      if (chance(5)) {
        const auto leaving = cast.begin() + static_cast<std::ptrdiff_t>(random() % cast.size());
        world().find(*leaving)->set(health, -1);
        world().destroy(*leaving);
        if (ids_return && chance(2)) {
          REQUIRE(static_cast<bool>(world().restore(*leaving, "ghost", {{"position", Vec3{}}, {"health", 1}})));
        } else {
          cast.erase(leaving);
        }
      }
      shoot();
    }
  }

  void shoot() {
    step();
    truth[server->current_tick()] = Picture(world(), with_secrets);
  }

  void record_game(int ticks, const RecorderOptions& options = {.seek_interval = 20}) {
    const Recorder recorder = record(*server, options);
    play(ticks);
  }

  bool shows_truth(const Replay& replay) const { return Picture(replay.entities()) == truth.at(replay.tick()); }

  /// Plays each tick and then seeks to and fro, always comparing the mirror with the truth.
  void check_recording(const std::string& file) {
    Replay replay;
    REQUIRE(outcome(replay.open(file)) == "fine");
    REQUIRE(replay.first_tick() == truth.begin()->first);
    REQUIRE(replay.last_tick() == truth.rbegin()->first);
    int departures_from_view = 0;
    replay.entities().on_destroyed([&](Entity&, Removal how) { departures_from_view += how == Removal::left_view; });
    for (const auto& [tick, picture] : truth) {
      REQUIRE(replay.tick() == tick);
      REQUIRE_MESSAGE(shows_truth(replay), "playing tick ", tick);
      REQUIRE(outcome(replay.advance(std::chrono::duration<double>(1.0 / second))) == "fine");
    }
    CHECK(departures_from_view == 0);
    for (int i = 0; i < 25; ++i) {
      const Tick tick = replay.first_tick() + random() % truth.size();
      REQUIRE(outcome(replay.seek(tick)) == "fine");
      REQUIRE(replay.tick() == tick);
      REQUIRE_MESSAGE(shows_truth(replay), "seeking tick ", tick);
    }
  }

  std::string read_file() const {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }
  void write_file(std::string_view bytes) const { std::ofstream(path, std::ios::binary) << bytes; }

  std::string path =
      (std::filesystem::temp_directory_path() / ("tandem-" + std::to_string(std::random_device()()))).string();
  Key<int> gold = schema.add<int>("gold", {.audience = Audience::owner});
  Key<int> plan = schema.add<int>("plan", {.audience = Audience::server});
  bool ids_return = false;
  bool with_secrets = false;
  std::minstd_rand random{1};
  std::vector<EntityId> cast;
  std::map<Tick, Picture> truth;

 private:
  bool chance(unsigned one_in) { return random() % one_in == 0; }
  int number() { return static_cast<int>(random() % 1000); }

  void act(Entity& entity) {
    const auto pace = static_cast<float>(entity.id().value() % 4) / 8;
    const Vec3 at = entity.get(position);
    entity.set(position, Vec3{at.x + pace, at.y - pace / 2, 0});
    if (chance(10)) entity.set(health, number());
    if (chance(20)) chance(2) ? entity.set(mana, number()) : entity.remove(mana);
    if (chance(30)) entity.set(name, std::to_string(number()));
    if (chance(400)) entity.set(name, std::string(2000 + number(), 'x'));
    if (chance(30)) entity.set(target, cast[random() % cast.size()]);
    if (chance(10)) entity.edit(items).push_back(number());
    if (chance(20) && !entity.get(items).empty()) entity.edit(items).erase(0);
    if (chance(20)) {
      const std::string key = std::to_string(number() % 5);
      chance(3) ? entity.edit(scores).erase(key) : entity.edit(scores).set(key, number());
    }
    if (chance(40)) entity.set_owner(ClientId(number() % 3));
    if (chance(10)) entity.set(gold, number());
    if (chance(10)) entity.set(plan, number());
  }
};

}  // namespace tandem::test
