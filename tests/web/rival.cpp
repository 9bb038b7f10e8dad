// A native player of the sample game, on UDP. It runs in circles and shoots, and says what it sees "Page" do.

#include <iostream>
#include <thread>

#include <arena/arena.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  constexpr float teleport = 3;
  constexpr float further_than_a_blast_throws = 15;

  const arena::Game game;
  tandem::Client client(game.schema);
  arena::Player player(client, game, "Native");
  if (argc != 2 || !client.connect(argv[1])) return 1;

  const auto is_page = [&](const tandem::Entity* entity) {
    return entity != nullptr && entity->get(game.name) == "Page";
  };
  client.messages().on(game.shot, [&](const tandem::Row&, tandem::EntityId shooter) {
    if (is_page(client.entities().find(shooter))) std::cout << "saw Page shoot\n" << std::flush;
  });
  float walked = 0;
  client.entities().on_changed(game.position, [&](const tandem::Entity& entity, const tandem::Vec3& old) {
    const float stride = arena::length(arena::minus(arena::flat(entity.get(game.position)), arena::flat(old)));
    if (!is_page(&entity) || stride > teleport) return;
    walked += stride;
    if (walked > further_than_a_blast_throws) std::cout << "saw Page move\n" << std::flush;
  });

  while (client.state() != tandem::ClientState::disconnected) {
    client.poll();
    const float angle = static_cast<float>(client.server_tick()) / 20;
    player.update({.walk = arena::heading(angle), .aim = angle, .fire = true});
    std::this_thread::sleep_for(10ms);
  }
}
