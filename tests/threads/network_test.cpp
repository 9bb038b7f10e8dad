// Servers with several threads in real time: on UDP, and on a game's own transport.

#include <filesystem>
#include <future>
#include <set>

#include "support/endpoint.hpp"
#include "support/relay.hpp"
#include "threads/busy_game.hpp"
#include "threads/jobs.hpp"

namespace tandem::test {
namespace {

using namespace std::chrono_literals;

void play_and_settle(BusyGame& game) {
  const auto settle = [&] {
    REQUIRE(eventually([&] {
      game.step();
      return game.is_settled();
    }));
  };
  settle();
  for (int tick = 0; tick < 30; ++tick) {
    game.act();
    game.step();
  }
  settle();
  game.check_mirrors();
}

TEST_CASE("a game is played over UDP, whoever runs the server's jobs") {
  HeldJobs stuck;
  ServerOptions options{.threads = 3};
  SUBCASE("its own threads") {}
  SUBCASE("a job system") { options.submit_job = run_at_once; }
  SUBCASE("nobody") { options.submit_job = stuck.submit(); }

  BusyGame game(options);
  REQUIRE(game.server.listen("127.0.0.1:0"));
  const std::string address = "127.0.0.1:" + std::to_string(game.server.port());
  std::vector<Reason> endings;
  for (int i = 0; i < 8; ++i) game.invite(address).on_disconnected([&](const Reason& why) { endings.push_back(why); });
  play_and_settle(game);

  REQUIRE(game.server.disconnect(game.clients[0].id(), {ReasonCode::kicked, "too loud"}));
  REQUIRE(eventually([&] {
    game.step();
    return !endings.empty();
  }));
  CHECK(endings[0].text == "too loud");
  game.clients[1].disconnect();
  game.invite(address);
  play_and_settle(game);
  REQUIRE(game.departures.size() == 2);
  CHECK(game.departures[1].code == ReasonCode::client_left);

  game.server.close();
  REQUIRE(eventually([&] {
    game.step();
    return endings.size() == 8;
  }));
  CHECK(endings.back().code == ReasonCode::server_closed);
}

/// Notes the threads that call it.
class WatchedTransport final : public Transport {
 public:
  WatchedTransport(std::unique_ptr<Transport> inner, bool any_thread, std::set<std::thread::id>& threads)
      : inner_(std::move(inner)), any_thread_(any_thread), threads_(threads) {}

  std::size_t payload_size() const override { return inner_->payload_size(); }
  bool is_in_process() const override { return true; }
  bool allows_any_thread() const override { return any_thread_ || Transport::allows_any_thread(); }
  void receive(Receiver& receiver) override { inner().receive(receiver); }
  void send(Remote to, Bytes datagram) override { inner().send(to, datagram); }
  void flush() override { inner().flush(); }
  void forget(Remote client) override { inner().forget(client); }

 private:
  Transport& inner() {
    threads_.insert(std::this_thread::get_id());
    return *inner_;
  }

  std::unique_ptr<Transport> inner_;
  bool any_thread_;
  std::set<std::thread::id>& threads_;
};

TEST_CASE("a game's transport stays on the game's thread, unless it allows any") {
  for (const bool any_thread : {false, true}) {
    std::set<std::thread::id> threads;
    {
      BusyGame game({.threads = 2, .submit_job = run_at_once});
      LocalTransport local;
      REQUIRE(game.server.listen(std::make_unique<WatchedTransport>(std::move(local.server), any_thread, threads)));
      REQUIRE(game.server.listen("127.0.0.1:0"));
      for (int i = 0; i < 3; ++i) game.invite({}, local.dialer);
      game.invite("127.0.0.1:" + std::to_string(game.server.port()));
      play_and_settle(game);
      for (Client& client : game.clients) client.disconnect();
      game.step();
    }
    CHECK((threads != std::set{std::this_thread::get_id()}) == any_thread);
  }
}

TEST_CASE("what is sent to a peer that has gone never reaches the next to get its number") {
  HeldJobs jobs;
  ThreadPool pool(2, jobs.submit());
  std::set<std::thread::id> threads;
  LocalTransport local;
  Endpoint server(
      transport::listen(std::make_unique<WatchedTransport>(std::move(local.server), true, threads), {.pool = &pool}));
  Endpoint first(transport::connect({}, {.dialer = local.dialer}));
  server.poll();
  first.poll();
  first.wire->close(0, {ReasonCode::client_left});

  // Helpers find that the first has left and the second has come, and the server has yet to hear of either.
  server.send(0, "secret");
  jobs.run();
  Endpoint second(transport::connect({}, {.dialer = local.dialer}));
  server.send(0, "secret");
  jobs.run();
  server.send(0, "secret");
  server.wire->close(0, {ReasonCode::kicked});
  server.wire->flush();
  jobs.run();

  server.poll();
  server.send(server.opened.back(), "hello");
  jobs.run();
  second.poll();
  CHECK(server.opened.size() == 2);
  CHECK(server.closed.empty());
  CHECK(second.closed.empty());
  CHECK(second.received[0] == Texts{"hello"});
}

#ifdef __linux__
TEST_CASE("an owner that polls without pause, beside its helpers, loses and reorders nothing") {
  constexpr std::size_t count = 1500;
  ThreadPool pool(3, nullptr);
  REQUIRE(pool.start());
  std::set<std::thread::id> threads;
  LocalTransport local;
  Endpoint server(
      transport::listen(std::make_unique<WatchedTransport>(std::move(local.server), true, threads), {.pool = &pool}));
  Endpoint client(transport::connect({}, {.dialer = local.dialer}));

  Texts sent;
  std::future<bool> echoed = std::async(std::launch::async, [&] {
    return eventually([&] {
      client.poll();
      for (int i = 0; i < 5 && !client.opened.empty() && sent.size() < count; ++i)
        client.send(0, sent.emplace_back(std::to_string(sent.size())));
      return client.received[0].size() >= count;
    });
  });
  while (echoed.wait_for(0s) != std::future_status::ready) {
    server.poll();
    for (const std::string& text : std::exchange(server.received[0], {})) server.send(0, text);
  }
  REQUIRE(echoed.get());
  CHECK((client.received[0] == sent));
}

TEST_CASE("helpers read nothing for an owner that has stopped polling") {
  HeldJobs jobs;
  ThreadPool pool(2, jobs.submit());
  std::set<std::thread::id> threads;
  LocalTransport local;
  Endpoint server(
      transport::listen(std::make_unique<WatchedTransport>(std::move(local.server), true, threads), {.pool = &pool}));
  Endpoint first(transport::connect({}, {.dialer = local.dialer}));
  server.poll();
  std::this_thread::sleep_for(101ms);

  Endpoint second(transport::connect({}, {.dialer = local.dialer}));
  server.send(0, "still sent");
  jobs.run();
  first.poll();
  second.poll();
  CHECK(first.received[0] == Texts{"still sent"});
  CHECK(second.opened.empty());
  server.poll();
  second.poll();
  CHECK(second.opened.size() == 1);
}

TEST_CASE("one thread, or a job system, starts none") {
  const auto count_threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator());
  };
  const auto started_by = [&](const ServerOptions& options) {
    const auto before = count_threads();
    Server server(Schema(), options);
    REQUIRE(server.listen("127.0.0.1:0"));
    return count_threads() - before;  // One that an earlier test joined may only now be gone.
  };
  HeldJobs jobs;
  CHECK(started_by({}) <= 0);
  CHECK(started_by({.threads = 4, .submit_job = jobs.submit()}) <= 0);
  CHECK(started_by({.threads = 4}) > 0);
}
#endif

TEST_CASE("listen names a number of threads that is wrong") {
  for (const ServerOptions& options :
       {ServerOptions{.threads = 0}, {.threads = max_threads + 1}, {.submit_job = run_at_once}}) {
    const Result<void> listening = Server(Schema(), options).listen("127.0.0.1:0");
    REQUIRE_FALSE(listening);
    CHECK(listening.error().message.starts_with("ServerOptions::threads is"));
  }
}

}  // namespace
}  // namespace tandem::test
