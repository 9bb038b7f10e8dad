// Two players get ready in a lobby, play two maps, and return. A third stays behind, and sees nothing of their match.

#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <tandem/tandem.hpp>

using namespace std::chrono_literals;
using tandem::ClientId;
using tandem::Entity;
using tandem::RoomId;

constexpr RoomId lobby{1};

const tandem::Command<> get_ready{"get_ready"};
const tandem::Event<std::string> load_map{"load_map"};
const tandem::Event<> map_ready{.name = "map_ready", .after_view = true};

struct Game {
  tandem::Schema schema;
  tandem::Key<bool> ready = schema.add<bool>("ready");
};

class Matches {
 public:
  Matches(tandem::Server& server, const Game& game) : server_(server), game_(game) {
    server.on_connected([this](ClientId who) {
      Entity& entity = server_.entities().create("player");
      entity.set_owner(who);
      players_[who] = {&entity};
      move(who, lobby);
    });
    server.on_disconnected([this](ClientId who, const tandem::Reason&) {
      server_.entities().destroy(players_.at(who).entity->id());
      players_.erase(who);
    });
    server.messages().on(get_ready, [this](const tandem::Request& request, const tandem::Row&) {
      const Player& player = players_.at(request.sender);
      if (player.room == lobby) player.entity->set(game_.ready, true);
      start_if_ready();
    });
  }

  RoomId newest() const { return RoomId(last_room_); }

  void change_map(RoomId match, const std::string& map, int crates) {
    clear(match);
    for (int i = 0; i < crates; ++i) {
      const tandem::EntityId crate = server_.entities().create("crate").id();
      server_.interest().place(crate, match);
      contents_[match].push_back(crate);
    }
    server_.messages().send(tandem::To::room(match), load_map, map);
    server_.messages().send(tandem::To::room(match), map_ready);
  }

  void end(RoomId match) {
    clear(match);
    for (const auto& [who, player] : players_) {
      if (player.room == match) move(who, lobby);
    }
  }

 private:
  struct Player {
    Entity* entity = nullptr;
    RoomId room{};
  };

  void move(ClientId who, RoomId room) {
    Player& player = players_.at(who);
    if (player.room) server_.interest().leave(who, player.room);
    server_.interest().join(who, room);                   // What the client sees.
    server_.interest().place(player.entity->id(), room);  // Who sees the player.
    player.room = room;
    player.entity->set(game_.ready, false);
  }

  void start_if_ready() {
    std::vector<ClientId> team;
    for (const auto& [who, player] : players_) {
      if (player.entity->get(game_.ready)) team.push_back(who);
    }
    if (team.size() < 2) return;
    const RoomId match(++last_room_);
    for (const ClientId who : team) move(who, match);
    change_map(match, "harbour", 2000);
  }

  void clear(RoomId match) {
    for (const tandem::EntityId id : contents_[match]) server_.entities().destroy(id);
    contents_.erase(match);
  }

  tandem::Server& server_;
  const Game& game_;
  std::map<ClientId, Player> players_;
  std::map<RoomId, std::vector<tandem::EntityId>> contents_;
  std::uint64_t last_room_ = lobby.value();
};

void report(const char* when, tandem::Client& client) {
  const auto count = [&](const char* type) { return std::ranges::distance(client.entities().of_type(type)); };
  std::cout << when << ": players " << count("player") << ", crates " << count("crate") << '\n';
}

int main() {
  const Game game;
  tandem::MemoryNetwork network({.latency = 50ms, .loss = 0.1, .seed = 1});
  tandem::Server server(game.schema, {.network = &network});
  Matches matches(server, game);
  if (!server.listen("127.0.0.1:7777")) return 1;

  std::vector<tandem::Client> clients;
  for (int i = 0; i < 3; ++i) {
    if (!clients.emplace_back(game.schema, tandem::ClientOptions{.network = &network}).connect("127.0.0.1:7777"))
      return 1;
  }
  const auto play_a_while = [&] {
    for (int tick = 0; tick < 90; ++tick) {
      server.poll();
      server.tick();
      network.advance(33ms);
      for (tandem::Client& each : clients) each.poll();
    }
  };

  tandem::Client& client = clients[0];
  client.messages().on(load_map, [](const std::string& map) { std::cout << "loading " << map << '\n'; });
  client.messages().on(map_ready, [&](const tandem::Row&) { report("playing", client); });
  play_a_while();
  report("in the lobby", client);

  client.messages().send(get_ready);
  clients[1].messages().send(get_ready);
  play_a_while();
  report("left behind", clients[2]);

  matches.change_map(matches.newest(), "mine", 500);
  play_a_while();
  matches.end(matches.newest());
  play_a_while();
  report("in the lobby", client);
}

// Output:
// in the lobby: players 3, crates 0
// loading harbour
// playing: players 2, crates 2000
// left behind: players 1, crates 0
// loading mine
// playing: players 2, crates 500
// in the lobby: players 3, crates 0
