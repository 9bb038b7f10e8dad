// A C++ client of the example's Godot server. It joins, walks with its own prediction, and prints where every player
// is. Usage: godot-guest ADDRESS NAME

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <thread>

#include <tandem/motion.hpp>
#include <tandem/tandem.hpp>

namespace {

using namespace std::chrono_literals;
using tandem::Vec2;
using Clock = std::chrono::steady_clock;

struct Input {
  Vec2 direction;
  void serialize(auto& fields) { fields(direction); }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  tandem::Schema schema;
  const auto position = schema.add<Vec2>("position", {.precision = 0.1});
  const auto name = schema.add<std::string>("name");
  const tandem::Controls<Input> walk(schema, "walk", [&](tandem::Entity& player, const Input& input, double seconds) {
    player.set(position, {player.get(position).x + input.direction.x * 240 * float(seconds), player.get(position).y});
  });

  tandem::Client client(schema);
  tandem::Prediction<Input> me(client, walk);
  client.on_synced([&] { client.messages().send(tandem::Command<>{"join"}, {{"name", std::string(argv[2])}}); });
  client.connect(argv[1]);

  int steps = 0;
  float start = 0;
  for (const auto deadline = Clock::now() + 40s; Clock::now() < deadline; std::this_thread::sleep_for(5ms)) {
    client.poll();
    const bool walks = me.entity() != nullptr && steps < 10;
    if (walks && steps == 0) start = me.entity()->get(position).x;
    const int taken = me.update({{walks ? 1.0F : 0.0F, 0}});
    if (walks) steps += taken;
    if (walks || me.entity() == nullptr) continue;

    // The server's step is GDScript, and must have taken the player as far: 4 pixels a tick.
    const float walked = client.entities().find(me.entity()->id())->get(position).x - start;
    if (std::abs(walked - 4 * float(steps)) > 0.2F) continue;
    for (const tandem::Entity& player : client.entities().of_type("player"))
      std::printf("sees %s at %.1f\n", player.get(name).c_str(), player.get(position).x);
    return 0;
  }
  std::printf("the server did not follow %d steps\n", steps);
  return 1;
}
