// What recording adds to a tick, and how long a seek takes, as the world and the recording grow.

#include <cstdio>
#include <filesystem>
#include <random>

#include <tandem/interpolation.hpp>
#include <tandem/recording.hpp>
#include <tandem/tandem.hpp>

#include "bench/cells.hpp"
#include "bench/timing.hpp"

namespace {

using namespace std::chrono_literals;

constexpr int minute = 1800;  // In ticks.

template <class Outcome>
void insist(const Outcome& outcome) {
  if (outcome) return;
  std::fprintf(stderr, "%s\n", outcome.error().message.c_str());
  std::exit(1);
}

/// A tenth of the entities walk, and now and then turn and shout.
class Walkers {
 public:
  explicit Walkers(int entities) {
    for (int i = 0; i < entities; ++i) {
      tandem::Entity& entity = server.entities().create("unit");
      entity.set(position, tandem::Vec3{1000 * unit(), 1000 * unit(), 0});
      entity.set(health_, 100);
      if (i % 10 == 0) walkers_.push_back({&entity, {}});
    }
    server.tick();
  }

  double tick_ms() {
    for (auto& [entity, step] : walkers_) {
      if (random_() % 30 == 0) {
        step = {unit() / 6, unit() / 6};
        server.messages().send(tandem::To::viewers_of(entity->id()), shout, 1);
      }
      const tandem::Vec3 at = entity->get(position);
      entity->set(position, tandem::Vec3{at.x + step.x, at.y + step.y, 0});
    }
    return bench::cpu_ms([&] { server.tick(); });
  }

  tandem::Schema schema;
  tandem::Key<tandem::Vec3> position = schema.add<tandem::Vec3>("position", {.precision = 0.01});
  tandem::Event<int> shout{"shout"};
  tandem::Server server{schema};

 private:
  float unit() { return std::uniform_real_distribution<float>(-1, 1)(random_); }

  tandem::Key<int> health_ = schema.add<int>("health");
  std::minstd_rand random_{1};
  std::vector<std::pair<tandem::Entity*, tandem::Vec2>> walkers_;
};

template <class Work>
bench::Samples repeat(int times, Work work) {
  bench::Samples samples;
  for (int i = 0; i < times; ++i) samples.add(work());
  return samples;
}

void print(const char* row, int entities, const bench::Samples& samples) {
  bench::print_cell("ms, median / worst, by entities", row, entities, {samples.median(), samples.worst()});
}

/// Seeks at random. It ends the program unless the replay's last tick is the world as it is now.
bench::Samples seek(tandem::Replay& replay, Walkers& world) {
  std::minstd_rand random(1);
  const tandem::Tick first = replay.first_tick();
  bench::Samples seeks = repeat(
      20, [&] { return bench::cpu_ms([&] { insist(replay.seek(first + random() % (replay.last_tick() - first))); }); });
  insist(replay.seek(replay.last_tick()));
  for (const tandem::Entity& entity : world.server.entities()) {
    const tandem::Entity* copy = replay.entities().find(entity.id());
    const tandem::Property truth = rounded(*world.schema.find(world.position), entity.get(world.position));
    if (copy == nullptr || copy->get("position") != truth)
      insist(tandem::Status({tandem::ErrorCode::malformed, "the replay differs from the world"}));
  }
  return seeks;
}

bench::Samples play_smoothly(tandem::Replay& replay, const Walkers& world) {
  insist(replay.seek(replay.first_tick()));
  tandem::Interpolation view(replay);
  view.add(world.position);
  view.on(world.shout, [](int) {});
  return repeat(90, [&] {
    return bench::cpu_ms([&] {
      insist(replay.advance(33ms));
      view.update();
    });
  });
}

void measure_file(int entities, int ticks, const std::string& path) {
  Walkers world(entities);
  const auto tick = [&] { return world.tick_ms(); };
  const bench::Samples plain = repeat(200, tick);
  auto recorder = tandem::Recorder::start(world.server, path);
  insist(recorder);
  const bench::Samples recorded = repeat(ticks, tick);
  insist(recorder->close());
  tandem::Replay replay(world.schema);
  insist(replay.open(path));
  const bench::Samples seeks = seek(replay, world);
  if (ticks == minute) {
    print("A tick with no clients", entities, plain);
    print("The same, recorded to a file", entities, recorded);
    print("Playing a tick, with interpolation", entities, play_smoothly(replay, world));
    print("A seek in a minute's recording", entities, seeks);
  } else {
    print("A seek in 100 minutes' recording", entities, seeks);
  }
  std::filesystem::remove(path);
}

void measure_memory(int entities) {
  Walkers world(entities);
  const auto recorder = tandem::Recorder::keep_last(world.server, 10s);
  insist(recorder);
  print("A tick that `keep_last` keeps for 10 s", entities, repeat(minute / 2, [&] { return world.tick_ms(); }));
  tandem::Replay replay(world.schema);
  print("Opening what it has kept", entities, repeat(3, [&] {
          replay = tandem::Replay(world.schema);
          return bench::cpu_ms([&] { insist(replay.open(*recorder)); });
        }));
  seek(replay, world);
}

}  // namespace

int main() {
  const auto path = std::filesystem::temp_directory_path() / (std::to_string(std::random_device()()) + ".tandem");
  for (const int entities : {1000, 10'000, 100'000}) {
    measure_file(entities, minute, path.string());
    if (entities == 1000) measure_file(entities, 100 * minute, path.string());
    measure_memory(entities);
  }
}
