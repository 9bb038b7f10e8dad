#pragma once

#include <deque>

#include "game_loop.hpp"

namespace tandem::play {

/// Plays any game that has a `schema`, a `position`, `controls` for an `Input`, and perhaps a `simulation`, at 60
/// ticks.
template <class Game>
struct Table : Game, GameLoop {
  using Input = typename Game::Input;

  struct Seat {
    Seat(const Game& game, const ClientOptions& options, const PredictionOptions& predicting)
        : client(game.schema, options), view(client), self(client, game.controls, predicting) {
      view.add(game.position);
      view.add(self);
      self.smooth(game.position);
    }

    Client client;
    Interpolation view;
    Prediction<Input> self;
    Input input{};
    bool is_frozen = false;
    EntityId steers;
  };

  template <class... Arguments>
  explicit Table(const LinkConditions& link, double frames_per_second = 144, int send_rate = 0, Arguments... arguments)
      : Game(arguments...),
        GameLoop(link, frames_per_second, 60),
        server(this->schema, {.tick_rate = 60, .send_rate = send_rate, .network = &network, .log = log()}) {
    if constexpr (requires { this->simulation; }) simulator.emplace(server, this->simulation);
    REQUIRE(server.listen("127.0.0.1:7777"));
  }

  Entity& spawn(std::string_view type, Vec2 at = {}) {
    Entity& entity = server.entities().create(type);
    entity.set(this->position, at);
    return entity;
  }
  Seat& join(const PredictionOptions& predicting = {}) {
    Seat& seat = seats.emplace_back(*this, ClientOptions{.network = &network, .log = log()}, predicting);
    REQUIRE(seat.client.connect("127.0.0.1:7777"));
    run_until([&] { return seat.client.synced(); });
    return seat;
  }
  /// A new client, which has settled down to steering the entity.
  Seat& join_as(Entity& entity, const PredictionOptions& predicting = {}) {
    Seat& seat = join(predicting);
    seat.steers = entity.id();
    REQUIRE(inputs.give(entity, seat.client.id()));
    run_until([&] { return seat.self.entity() != nullptr; });
    run(1.5);
    return seat;
  }
  Vec2 drawn(const Seat& seat, EntityId id) const {
    const Entity* entity = seat.view.find(id);
    REQUIRE(entity != nullptr);
    return seat.view.get(*entity, this->position);
  }

  Server server;
  Inputs<Input> inputs{server, this->controls};
  std::optional<Simulator> simulator;
  std::function<void(Entity&, const Input&)> on_input;
  std::function<void()> on_tick, on_frame;
  std::deque<Seat> seats;

 private:
  void run_tick() override {
    server.poll();
    inputs.apply([&](Entity& entity, const Input& input, Moment) {
      if (on_input) on_input(entity, input);
    });
    if (on_tick) on_tick();
    if (simulator) simulator->step();
    server.tick();
  }
  void run_frame() override {
    for (Seat& seat : seats) {
      if (seat.is_frozen) continue;
      seat.client.poll();
      seat.view.update();
      seat.self.update(seat.input, seat.view.moment());
      if constexpr (requires { seat.input.click; }) seat.input.click = false;
    }
    if (on_frame) on_frame();
  }
};

}  // namespace tandem::play
