// Holds, stalls and redirects leave no lasting mark on a client, and silent clients keep nobody out.

#include <tandem/ticket.hpp>

#include "endpoint/server/server_session.hpp"
#include "support/stage.hpp"

namespace tandem::test::stall {

TEST_CASE_FIXTURE(Stage, "a client that is held for more ticks than a packet can count still syncs") {
  spawn_many(5);
  server->on_connected([&](ClientId who) { server->admission().hold(who); });
  Player& player = connect();
  step(70'000);
  CHECK(player.view().empty());
  CHECK(player.stats().round_trip < 100ms);
  server->admission().release(player.id());
  step_until([&] { return player.synced(); }, second);
  settle();
  CHECK(server->current_tick() - player.server_tick() <= Tick{second});
}

TEST_CASE("a client that has no view yet piles up no entities of events that it will never get") {
  const Game game;
  const EntityManager entities(game.schema);
  const ServerOptions options;
  const Logger logger(nullptr);
  endpoint::SharedState shared(entities, options, logger);
  endpoint::Worker worker(shared);
  endpoint::ServerSession session(ClientId(1), shared);
  messaging::Message for_it = *messaging::Message::encode("news", {}, Delivery::reliable, 100, "");
  messaging::Message for_viewers = for_it;
  for_it.awaited = {{EntityId(7)}};
  for_viewers.awaited = {for_viewers.entity = {EntityId(8)}};
  for (int tick = 0; tick < 100; ++tick) {
    session.post(for_viewers);
    if (tick == 50) session.post(for_it);
    session.work({}, 0, worker);
  }
  CHECK(shared.interest.rules().by_id.at(ClientId(1))->needed == std::vector{EntityId(7)});
}

TEST_CASE_FIXTURE(Stage, "each hold needs its own release") {
  spawn();
  server->on_connected([&](ClientId who) {
    server->admission().release(who);  // One too many counts for nothing.
    server->admission().hold(who);
    server->admission().hold(who);
  });
  Player& player = connect();
  step(second);
  server->admission().release(player.id());
  step(second);
  CHECK(player.view().empty());
  server->admission().release(player.id());
  settle();
}

TEST_CASE("a client may stop polling at any step of its handshake") {
  for (int steps = 0; steps < 8; ++steps) {
    CAPTURE(steps);
    Stage stage;
    stage.network.set_conditions({.latency = 40ms});
    stage.spawn();
    Player& player = stage.connect();
    stage.step(steps);
    player.stalled = true;
    stage.step(25 * second);
    player.stalled = false;
    stage.step(second);
    CHECK(player.endings.empty());
    CHECK(player.synced());
  }
}

TEST_CASE_FIXTURE(Stage, "time in which the server did not poll does not count against an applicant") {
  restart({.timeout = 60s});
  ClientId waiting;
  server->admission().set_hook([&](const Applicant& who) { waiting = who.client; });
  Player& player = connect({.timeout = 60s});
  step_until([&] { return bool(waiting); });
  network.advance(15s);
  step();
  CHECK(server->admission().accept(waiting));
  sync(player);
}

TEST_CASE_FIXTURE(Stage, "a redirect's ticket and key last only until the next connect") {
  const auto signer = TicketSecretKey::generate();
  Server other(schema, {.network = &network, .ticket_key = signer.public_key()});
  REQUIRE(other.listen("127.0.0.1:7778"));
  const auto ticket = [&] { return *mint_ticket(signer, {UserId(7), other.public_key()}); };
  Player& player = join({.server_key = server->public_key()});
  server->redirect(player.id(), "127.0.0.1:7778", ticket());
  for (int tick = 0; tick < second; ++tick) {
    step();
    other.poll();
    other.tick();
  }
  REQUIRE(other.clients().size() == 1);
  CHECK(player.set_ticket(ticket()));  // In case that server restarts.
  player.disconnect();
  REQUIRE(player.connect(address));
  step(second);
  CHECK(player.synced());
  CHECK(player.ended_as(ReasonCode::client_left));
}

TEST_CASE("a newcomer takes the place of an anonymous client that went silent, but not of a user") {
  const auto signer = TicketSecretKey::generate();
  for (const bool has_users : {false, true}) {
    Stage stage({.ticket_key = has_users ? std::optional(signer.public_key()) : std::nullopt, .max_clients = 1});
    const auto enter = [&](std::uint64_t user) -> Player& {
      return stage.connect_with(stage.schema, {},
                                has_users ? *mint_ticket(signer, {UserId(user), stage.server->public_key()}) : "");
    };
    stage.cut(stage.sync(enter(1)));
    stage.step(12 * second);
    const Player& newcomer = enter(2);
    stage.step(second);
    CHECK(newcomer.synced() == !has_users);
    CHECK(newcomer.ended_as(ReasonCode::server_full) == has_users);
  }
}

}  // namespace tandem::test::stall
