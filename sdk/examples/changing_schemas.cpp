// A client and a server of different versions. Properties and types match by name, in any order.

#include <iostream>

#include <tandem/tandem.hpp>

int main() {
  using namespace std::chrono_literals;
  tandem::Schema new_schema;
  const auto mana = new_schema.add<int>("mana");
  const auto health = new_schema.add<int>("health");
  tandem::Schema old_schema;
  const auto old_health = old_schema.add<int>("health");
  tandem::Schema wrong_schema;
  wrong_schema.add<std::string>("health");

  tandem::MemoryNetwork network;
  tandem::Server server(new_schema, {.network = &network});
  tandem::Client old_client(old_schema, {.network = &network});
  tandem::Client wrong_client(wrong_schema, {.network = &network, .log = [](tandem::LogLevel, std::string_view) {}});
  tandem::Client viewer({.network = &network});  // With no schema, it adopts the server's.
  wrong_client.on_disconnected([](const tandem::Reason& reason) {
    if (reason.code == tandem::ReasonCode::schema_conflict) std::cout << "the wrong client is refused\n";
  });

  if (!server.listen("127.0.0.1:7777")) return 1;
  for (tandem::Client* client : {&old_client, &wrong_client, &viewer}) client->connect("127.0.0.1:7777");
  const auto run_a_second = [&] {
    for (int i = 0; i < 30; ++i) {
      server.poll();
      server.tick();
      network.advance(33ms);
      for (tandem::Client* client : {&old_client, &wrong_client, &viewer}) client->poll();
    }
  };

  tandem::Entity& wizard = server.entities().create("wizard");
  wizard.set(tandem::Group{health, mana}, 80, 30);
  run_a_second();
  wizard.set(new_schema.add<int>("fame"), 5);  // Appended while clients are connected.
  run_a_second();

  std::cout << "the old client sees health " << old_client.entities().find(wizard.id())->get(old_health) << '\n';
  for (const auto& [name, value] : viewer.entities().find(wizard.id())->properties()) {
    std::cout << "the viewer sees " << name << ' ' << value.as<int>().value_or(0) << '\n';
  }
}

// Output:
// the wrong client is refused
// the old client sees health 80
// the viewer sees mana 30
// the viewer sees health 80
// the viewer sees fame 5
