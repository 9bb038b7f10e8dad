// Does in C++ what project/bench.gd does, and prints the median microseconds for reading 10,000 interpolated positions.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

int main() {
  using Clock = std::chrono::steady_clock;
  constexpr int count = 10'000;
  constexpr int warm_up = 90;
  constexpr int frames = 101;

  tandem::Schema schema;
  const auto position = schema.add<tandem::Vec3>("position", {.precision = 0.01});
  tandem::MemoryNetwork network;
  tandem::Server server(schema, {.tick_rate = 50, .network = &network});
  tandem::Client client(schema, {.network = &network});
  tandem::Interpolation view(client);
  view.add(position);
  if (!server.listen("127.0.0.1:7777")) return 1;
  client.connect("127.0.0.1:7777");
  std::vector<tandem::EntityId> ids(count);
  for (tandem::EntityId& id : ids) id = server.entities().create().id();

  std::vector<tandem::Vec3> drawn(count);
  std::vector<double> by_id;
  std::vector<double> by_pointer;
  const auto time = [](std::vector<double>& samples, auto work) {
    const Clock::time_point start = Clock::now();
    work();
    samples.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  };
  for (int frame = 0; frame < warm_up + 2 * frames; ++frame) {
    for (int i = 0; i < count; ++i) server.entities().find(ids[i])->set(position, {float(frame), float(i), 0});
    server.poll();
    server.tick();
    network.advance(std::chrono::milliseconds(20));
    client.poll();
    view.update();
    if (frame < warm_up) continue;

    // One read a frame, so that neither way warms the cache for the other.
    if (frame % 2 == 0) {
      time(by_id, [&] {
        std::ranges::transform(ids, drawn.begin(), [&](auto id) { return view.get(*view.find(id), position); });
      });
    } else {
      const std::vector<const tandem::Entity*> entities = view.entities();
      time(by_pointer, [&] {
        std::ranges::transform(entities, drawn.begin(), [&](auto* entity) { return view.get(*entity, position); });
      });
    }
    const auto is_just_behind = [&](tandem::Vec3 at) { return at.x < float(frame) && at.x > float(frame) - 10; };
    if (!std::ranges::all_of(drawn, is_just_behind)) return 1;
  }
  std::ranges::sort(by_id);
  std::ranges::sort(by_pointer);
  std::printf("%.0f us by ID, %.0f us by pointer\n", by_id[frames / 2], by_pointer[frames / 2]);
}
