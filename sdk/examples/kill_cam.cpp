// A client keeps its last seconds in memory, and plays them in slow motion while the game goes on.

#include <iostream>

#include <tandem/interpolation.hpp>
#include <tandem/recording.hpp>
#include <tandem/tandem.hpp>

using namespace std::chrono_literals;

int main() {
  tandem::Schema schema;
  const auto distance = schema.add<float>("distance");
  const tandem::Event<> hit{"hit"};
  tandem::MemoryNetwork network;
  tandem::Server server(schema, {.tick_rate = 20, .network = &network});
  tandem::Client client(schema, {.network = &network});
  if (!server.listen("127.0.0.1:7777") || !client.connect("127.0.0.1:7777")) return 1;

  tandem::Entity& arrow = server.entities().create("arrow");
  const auto play_a_tick = [&] {
    server.poll();
    arrow.set(distance, arrow.get(distance) + 1);
    if (arrow.get(distance) == 95) server.messages().send(tandem::To::everyone(), hit);
    server.tick();
    network.advance(50ms);
    client.poll();
  };

  auto recent = tandem::Recorder::keep_last(client, 2s);  // or a server
  if (!recent) return 1;
  for (int i = 0; i < 100; ++i) play_a_tick();

  tandem::Replay kill_cam(schema);
  tandem::Interpolation view(kill_cam);
  view.add(distance);
  view.on(hit, [&](const tandem::Row&) { std::cout << "hit at tick " << kill_cam.tick() << '\n'; });
  if (!kill_cam.open(*recent)) return 1;  // copies what it holds now
  for (int frame = 1; kill_cam.tick() < kill_cam.last_tick(); ++frame) {
    play_a_tick();
    if (!kill_cam.advance(50ms / 2)) return 1;  // half speed
    view.update();
    if (frame % 25 == 0) std::cout << view.get(*view.find(arrow.id()), distance) << " m\n";
  }
}

// Output:
// 72.5 m
// 85 m
// hit at tick 95
// 97.5 m
