// Who gets in, and what the others learn.

#include <thread>

#include <tandem/ticket.hpp>

#include "support/endpoint.hpp"
#include "support/stage.hpp"

namespace tandem::test {
namespace {

/// A server with something to hide, whose hook leaves applicants waiting.
struct Guarded : Stage {
  explicit Guarded(const ServerOptions& options = {.admission_timeout = 5s}) : Stage(options) {
    recording = true;
    spawn().set(name, "hidden treasure");
    server->admission().set_hook([this](const Applicant& applicant) { applicants.push_back(applicant); });
  }

  void check_refused(Player& player, ReasonCode code) {
    step_until([&] { return !player.endings.empty(); }, 10 * second);
    CHECK_MESSAGE(player.ended_as(code), player.endings[0].text);
    CHECK(player.wiretap.empty());
    CHECK_FALSE(player.id());
  }

  std::vector<Applicant> applicants;
};

struct TicketKey {
  TicketSecretKey key = TicketSecretKey::generate();
};

struct Ticketed : TicketKey, Guarded {
  Ticketed() : Guarded({.ticket_key = key.public_key()}) {}

  Player& show(const TicketSecretKey& signer) {
    const Result<std::string> text = mint_ticket(signer, ticket);
    REQUIRE(static_cast<bool>(text));
    shown = *text;
    return connect_with(schema, {}, shown);
  }
  void admit(Player& player) {
    step_until([&] { return !applicants.empty(); });
    REQUIRE(server->admission().accept(applicants.back().client));
    sync(player);
  }

  Ticket ticket{.user = UserId(42), .server_key = server->public_key(), .data = "team=red"};
  std::string shown;
};

}  // namespace

TEST_CASE_FIXTURE(Guarded, "the hook may answer at once") {
  Admission& admission = server->admission();
  admission.set_hook([&](const Applicant& applicant) {
    arrivals.empty() ? admission.accept(applicant.client)
                     : admission.reject(applicant.client, {ReasonCode::first_game_code, "match has begun"});
  });
  const Player& first = join();
  Player& second_comer = connect();
  check_refused(second_comer, ReasonCode::first_game_code);
  CHECK(second_comer.endings[0].text == "match has begun");
  CHECK(arrivals == std::vector{first.id()});
  CHECK(departures.empty());
  settle();
}

TEST_CASE_FIXTURE(Guarded, "nothing is sent until the hook answers, which it may do later and only once") {
  Player& player = connect();
  step(3 * second);
  REQUIRE(applicants.size() == 1);
  const ClientId client = applicants[0].client;
  CHECK(player.state() == ClientState::connecting);
  CHECK(player.wiretap.empty());
  CHECK(server->clients().empty());
  CHECK(server->admission().find(client) != nullptr);
  SUBCASE("accepted") {
    REQUIRE(server->admission().accept(client));
    settle();
    CHECK(player.id() == client);
    CHECK(mentions(player.wiretap, "hidden treasure"));
  }
  SUBCASE("rejected") {
    REQUIRE(server->admission().reject(client));
    check_refused(player, ReasonCode::rejected);
  }
  SUBCASE("never answered") {
    check_refused(player, ReasonCode::rejected);
    CHECK(mentions(player.endings[0].text, "admission_timeout"));
  }
  SUBCASE("gone meanwhile") {
    player.disconnect();
    step(2);
  }
  CHECK_FALSE(server->admission().accept(client));
  CHECK_FALSE(server->admission().reject(client));
  CHECK(arrivals.size() == (player.synced() ? 1 : 0));
  CHECK(departures.empty());
}

TEST_CASE_FIXTURE(Stage, "clients are admitted once each over a bad link") {
  network.set_conditions(bad_link);
  for (int i = 0; i < 20; ++i) connect();
  settle();
  CHECK(arrivals.size() == 20);
  CHECK(server->clients() == arrivals);
}

TEST_CASE("a full server says so, and has room again when someone leaves") {
  Stage stage({.max_clients = 2});
  Player& first = stage.join();
  stage.join();
  Player& third = stage.connect();
  stage.step(second);
  REQUIRE(third.ended_as(ReasonCode::server_full));
  CHECK(mentions(third.endings[0].text, "max_clients"));
  first.disconnect();
  stage.step();
  REQUIRE(third.connect(Stage::address));
  stage.sync(third);
  stage.settle();
}

TEST_CASE_FIXTURE(Ticketed, "a ticket names the user until the end of on_disconnected, and works once") {
  Player& player = show(key);
  admit(player);
  CHECK(applicants[0].user == UserId(42));
  CHECK(applicants[0].data == "team=red");
  check_refused(connect_with(schema, {}, shown), ReasonCode::ticket_reused);

  UserId leaver;
  server->on_disconnected([&](ClientId client, const Reason&) { leaver = server->admission().find(client)->user; });
  player.disconnect();
  step();
  CHECK(leaver == UserId(42));
  CHECK(server->admission().find(player.id()) == nullptr);
  CHECK_FALSE(mentions(log, shown));
}

TEST_CASE_FIXTURE(Ticketed, "a bad ticket is refused by name, before the hook") {
  SUBCASE("none") { check_refused(connect(), ReasonCode::ticket_required); }
  SUBCASE("forged") { check_refused(show(TicketSecretKey::generate()), ReasonCode::ticket_forged); }
  SUBCASE("expired") {
    ticket.issued -= 1h;
    check_refused(show(key), ReasonCode::ticket_expired);
    CHECK(mentions(log, "clock"));
  }
  SUBCASE("from the future") {
    ticket.issued += 1h;
    check_refused(show(key), ReasonCode::ticket_expired);
    CHECK(mentions(log, "clock"));
  }
  SUBCASE("for another server") {
    ticket.server_key = ServerSecretKey::generate().public_key();
    check_refused(show(key), ReasonCode::wrong_server_key);
    CHECK(network.traffic(Direction::to_server).datagrams == 0);
  }
  CHECK(applicants.empty());
}

TEST_CASE_FIXTURE(Ticketed, "a ticket that is a little early waits for its time") {
  ticket.issued = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now() + 300ms);
  Player& player = show(key);
  step(second);
  CHECK((applicants.empty() || std::chrono::system_clock::now() >= ticket.issued));
  std::this_thread::sleep_until(ticket.issued);
  admit(player);
}

TEST_CASE_FIXTURE(Ticketed, "resuming needs no second ticket and no second admission") {
  Player& player = show(key);
  admit(player);
  cut(player);
  step_until([&] { return player.state() == ClientState::resuming; });
  mend(player);
  settle();
  CHECK(player.state() == ClientState::connected);
  CHECK(applicants.size() == 1);
}

TEST_CASE_FIXTURE(Stage, "a client that pins a key joins only that server") {
  join({.server_key = server->public_key()});
  const Player& wary = connect({.server_key = ServerSecretKey::generate().public_key()});
  settle();
  CHECK(wary.ended_as(ReasonCode::wrong_server_key));
  CHECK(arrivals.size() == 1);
}

TEST_CASE_FIXTURE(Guarded, "a client of protocol 1 is refused by name, and is told nothing else") {
  recording = false;
  Endpoint old(transport::connect(address, {.network = &network}));
  const auto exchange = [&] {
    old.poll();
    step();
    old.poll();
  };
  exchange();
  old.send(0, std::string{0, 1, 0, 0});  // The hello of Tandem 0.1.
  exchange();
  REQUIRE(old.closed_as(ReasonCode::protocol_mismatch));
  CHECK(old.closed[0].text == "the client speaks protocol 1 and the server 2; update the older one");
  CHECK(old.received.empty());
  CHECK(applicants.empty());
}

}  // namespace tandem::test
