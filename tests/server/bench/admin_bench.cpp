// Times each route of the admin port against a ticking world, in which a tenth of the entities move and 100 clients
// each see about 200 of them.

#include <httplib.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <random>

#include <tandem/memory_network.hpp>

#include "../../bench/cells.hpp"
#include "log.hpp"
#include "loop.hpp"

namespace {

using namespace tandem;
using namespace tandem::dedicated;
using namespace std::chrono_literals;

constexpr std::array sizes = {1'000, 10'000, 100'000};
constexpr int client_count = 100;

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what + " failed");
}

class World {
 public:
  explicit World(int size) {
    std::mt19937 dice;
    std::uniform_real_distribution<float> anywhere(0, 12.5F * std::sqrt(static_cast<float>(size)));
    for (int i = 0; i < size; ++i) {
      Entity& entity = server_.entities().create(i % 10 == 0 ? "wolf" : "sheep");
      entity.set(Group{position_, name_, health_}, Vec3{anywhere(dice), anywhere(dice), 0},
                 "Beast number " + std::to_string(i), i % 100);
      if (i % 10 == 0) movers_.push_back(&entity);
    }
    server_.on_connected([this](ClientId client) {
      require(bool(server_.interest().watch(client, movers_[client.value() % movers_.size()]->id(), 100)), "watch");
    });
    require(bool(server_.listen("127.0.0.1:7777")), "listen");
    for (int i = 0; i < client_count; ++i)
      clients_.emplace_back(schema_, ClientOptions{.network = &network_}).connect("127.0.0.1:7777");
    for (int i = 0; i < 60; ++i) {
      update();
      server_.poll();
      server_.tick();
    }
    server_health_.last_tick = Clock::now();
    server_health_.phase = Health::Phase::serving;
    ticker_ = std::jthread([this](const std::stop_token& stop) {
      for (Loop loop(context_); !stop.stop_requested();) loop.tick([this] { update(); });
    });
  }

  admin::Context& context() { return context_; }

 private:
  void update() {
    const float step = server_.current_tick() % 200 < 100 ? 0.1F : -0.1F;
    for (Entity* entity : movers_)
      entity->set(position_, Vec3{entity->get(position_).x + step, entity->get(position_).y});
    network_.advance(33ms);
    for (Client& client : clients_) client.poll();
  }

  Schema schema_;
  Key<Vec3> position_ = schema_.add<Vec3>("position", {.precision = 0.01});
  Key<std::string> name_ = schema_.add<std::string>("name");
  Key<int> health_ = schema_.add<int>("health");
  MemoryNetwork network_;
  Server server_{schema_, {.network = &network_}};
  std::vector<Entity*> movers_;
  std::deque<Client> clients_;
  Health server_health_;
  admin::Context context_{server_, server_health_};
  std::jthread ticker_;
};

/// A # in the path stands for a number that differs each time.
struct Route {
  std::string method, path, body{};
};

const std::vector<Route> routes = {
    {"GET", "/healthz"},
    {"GET", "/readyz"},
    {"GET", "/metrics"},
    {"GET", "/api/status"},
    {"GET", "/api/schema"},
    {"GET", "/api/bandwidth"},
    {"GET", "/api/clients"},
    {"GET", "/api/entities"},
    {"GET", "/api/entities?q=health%3C20"},
    {"GET", "/api/entities?q=777"},
    {"GET", "/api/entities?client=1"},
    {"GET", "/api/map?left=0&bottom=0&right=4000&top=4000&columns=128&rows=128"},
    {"GET", "/api/map?left=0&bottom=0&right=300&top=300"},
    {"GET", "/api/entities/#"},
    {"PATCH", "/api/entities/#", R"({"properties": {"health": 1}})"},
    {"POST", "/api/entities", R"({"type": "sheep"})"},
    {"DELETE", "/api/entities/#"},
    {"DELETE", "/api/clients/#"},
};

class Bench {
 public:
  Bench(int size, const admin::Token& token, const std::string& secret)
      : world_(size), port_(world_.context(), token), http_("127.0.0.1", *port_.listen("127.0.0.1:0")) {
    http_.set_bearer_token_auth(secret);
    http_.set_tcp_nodelay(true);
  }

  /// The median time to the reply, and the mean that the main thread spent.
  void time(const Route& route, int size) {
    std::array<Seconds, 9> took{};
    const Seconds before = spent();
    for (std::size_t i = 0; i < took.size(); ++i) {
      const Clock::time_point start = Clock::now();
      send(route, 2 + i);  // Entities 2 to 10 do not move.
      took[i] = Clock::now() - start;
    }
    std::ranges::sort(took);
    bench::print_cell("ms to the reply / of the game's thread, by entities",
                      '`' + route.method + ' ' + route.path + '`', size,
                      {took[took.size() / 2].count() * 1e3, (spent() - before).count() * 1e3 / took.size()});
  }

  /// Reads through every route with no pause, which is harder on the server than any number of open inspectors.
  void count_overruns(bool reading) {
    const TickTimes before = times();
    for (const Clock::time_point end = Clock::now() + 3s; Clock::now() < end;) {
      if (!reading) std::this_thread::sleep_until(end);
      for (const Route& route : routes) {
        if (reading && route.method == "GET") send(route, 2);
      }
    }
    const TickTimes after = times();
    const auto print = [&](const char* column, double number) {
      bench::print_cell("A server of 100,000 entities, for 3 s", reading ? "Read without pause" : "Left alone", column,
                        {number});
    };
    print("Mean ms in a tick", (after.sum - before.sum) * 1e3 / static_cast<double>(after.count - before.count));
    print("Late ticks", static_cast<double>(after.overruns - before.overruns));
  }

 private:
  void send(const Route& route, std::size_t number) {
    httplib::Request request{.method = route.method, .path = route.path, .body = route.body};
    if (request.path.ends_with('#')) {
      request.path.pop_back();
      request.path += std::to_string(number);
    }
    const httplib::Result reply = http_.send(request);
    require(reply && reply->status < 300, route.method + " " + route.path);
  }

  template <class Read>
  auto on_main_thread(Read read) {
    decltype(read()) value;
    require(world_.context().tasks.submit([&] { return value = read(), true; }, 10s), "a task");
    return value;
  }
  Seconds spent() {
    return on_main_thread([this] { return world_.context().tasks.spent(); });
  }
  TickTimes times() {
    return on_main_thread([this] { return world_.context().times; });
  }

  World world_;
  admin::Port port_;
  httplib::Client http_;
};

}  // namespace

int main() {
  const std::string file = std::filesystem::temp_directory_path() / ("tandem-bench-" + std::to_string(getpid()));
  const Result<admin::Token> token = admin::Token::load_or_make(file);
  require(bool(token), "making a token");
  std::string secret;
  std::ifstream(file) >> secret;
  std::filesystem::remove(file);
  configure_log({.log_level = LogLevel::error});

  for (const int size : sizes) {
    Bench bench(size, *token, secret);
    if (size == sizes.back()) {
      for (const bool reading : {false, true}) bench.count_overruns(reading);
    }
    for (const Route& route : routes) bench.time(route, size);
  }
}
