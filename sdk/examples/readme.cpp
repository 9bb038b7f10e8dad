#include <iostream>
#include <thread>

#include <tandem/tandem.hpp>

int main() {
  tandem::Schema schema;  // Shared by both sides. No macros, no code generation.
  const auto position = schema.add<tandem::Vec3>("position", {.precision = 0.01});
  const auto health = schema.add<int>("health");

  tandem::Server server(schema);
  if (const auto listening = server.listen("127.0.0.1:0"); !listening) {  // Port 0 picks a free one.
    std::cerr << listening.error().message << '\n';
    return 1;
  }
  tandem::Entity& orc = server.entities().create("orc");
  orc.set(position, {1.234F, 5, 0});
  orc.set(health, 100);

  tandem::Client client(schema);
  client.entities().on_created([&](tandem::Entity& e) { std::cout << "orc at x = " << e.get(position).x << '\n'; });
  client.entities().on_changed(health, [&](tandem::Entity& e, int old) {
    std::cout << "health " << old << " -> " << e.get(health) << '\n';
    client.disconnect();
  });
  client.connect("127.0.0.1:" + std::to_string(server.port()));

  while (client.state() != tandem::ClientState::disconnected) {
    server.poll();                             // Receives.
    if (client.synced()) orc.set(health, 75);  // Your game goes here.
    server.tick();                             // Sends what changed.
    client.poll();                             // Updates the mirror and runs the callbacks.
    std::this_thread::sleep_for(std::chrono::milliseconds(33));
  }
}

// Output:
// orc at x = 1.23
// health 100 -> 75
