// What saving costs the tick thread, and how long loading takes, on the `world` workload at three sizes.
// With a postgresql:// URL as its argument it measures that database, in new zones; otherwise SQLite.

#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include <tandem/memory_network.hpp>
#include <tandem/store.hpp>
#include <tandem/tandem.hpp>

#include "bench/cells.hpp"
#include "bench/timing.hpp"
#include "bench/workload.hpp"
#include "store/failure.hpp"

namespace {

using namespace tandem;
using dedicated::Store;
using store::value_of;

constexpr int warm_up_ticks = 30;
constexpr int measured_ticks = 150;
constexpr std::size_t most_clients = 1000;  // More would leave this thread no time to play in real time.

void print(const bench::Workload& workload, const char* row, double number) {
  bench::print_cell("SQLite / PostgreSQL, by entities", row, workload.entities.size(), {number});
}

/// Opens a store, and times its share of each Server::tick() between two callbacks on either side of its own.
class TimedStore {
 public:
  TimedStore(Server& server, const dedicated::StoreOptions& options) {
    server.on_ticked([this](const ChangeSet&) { start_ms_ = bench::thread_cpu_ms(); });
    store_ = value_of(Store::open(server, options));
    server.on_ticked([this](const ChangeSet&) { tick_ms_ = bench::thread_cpu_ms() - start_ms_; });
  }

  Store* operator->() const { return store_.get(); }
  double last_tick_ms() const { return tick_ms_; }

 private:
  std::unique_ptr<Store> store_;
  double start_ms_ = 0, tick_ms_ = 0;
};

/// The workload's server, with its store and its clients.
class Session {
 public:
  Session(bench::Workload& workload, const dedicated::StoreOptions& options)
      : workload_(workload), server_(workload.schema, {.network = &network_}), store_(server_, options) {
    value_of(store_->load());
    value_of(server_.listen("127.0.0.1:1"));
    server_.interest().set_position({workload.schema.find("position")->id}, Axes::xy);
    server_.on_connected([this](ClientId client) {
      Entity& avatar = *workload_.entities[workload_.views->avatars[client.value() - 1]];
      avatar.set_owner(client);
      value_of(server_.interest().watch(client, avatar.id(), workload_.views->radius));
    });
  }

  void measure() {
    step();
    while (store_->durable_tick() == 0) step();
    print(workload_, "The first save, s", store_->stats().last_save_seconds);
    for (std::size_t i = 0; i < std::min(workload_.clients, most_clients); ++i)
      clients_.emplace_back(workload_.schema, ClientOptions{.network = &network_}).connect("127.0.0.1:1");
    for (int tick = 0; tick < warm_up_ticks; ++tick) step();

    server_ms_ = store_ms_ = save_ms_ = {};
    for (int tick = 0; tick < measured_ticks; ++tick) step();
    print(workload_, "A later save, on the store's thread, ms", save_ms_.median());
    print(workload_, "Added to the game's thread, %", 100 * store_ms_.mean() / server_ms_.mean());
    print(workload_, "The most added to one tick, ms", store_ms_.worst());
    server_.close();
    value_of(store_->close());
  }

 private:
  void step() {
    workload_.advance();
    const std::uint64_t saves = store_->stats().saves;
    double server_ms = bench::cpu_ms([&] { server_.poll(); });
    double store_ms = bench::cpu_ms([&] { store_->poll(); });
    server_ms += bench::cpu_ms([&] {
      workload_.apply(server_.entities());
      server_.tick();
    });
    server_ms -= store_.last_tick_ms();
    store_ms += store_.last_tick_ms();
    value_of<void>(store_->status());
    server_ms_.add(server_ms);
    store_ms_.add(store_ms);
    if (store_->stats().saves != saves) save_ms_.add(store_->stats().last_save_seconds * 1000);

    network_.advance(std::chrono::nanoseconds(1'000'000'000 / workload_.tick_rate));
    for (Client& client : clients_) client.poll();
    metronome_.wait();
  }

  bench::Workload& workload_;
  MemoryNetwork network_;
  Server server_;
  TimedStore store_;
  std::vector<Client> clients_;
  bench::Metronome metronome_{workload_.tick_rate};
  bench::Samples server_ms_, store_ms_, save_ms_;
};

void measure_loading(const bench::Workload& workload, const dedicated::StoreOptions& options) {
  using Clock = std::chrono::steady_clock;
  Server server(workload.schema);
  const Clock::time_point start = Clock::now();
  TimedStore store(server, options);
  value_of(store->load());
  const std::chrono::duration<double> loading = Clock::now() - start;
  if (server.entities().size() != workload.entities.size())
    throw std::runtime_error("the world did not come back whole");
  server.tick();
  print(workload, "Loading, s", loading.count());
  print(workload, "Added to the first tick after that, ms", store.last_tick_ms());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string run = "tandem-store-bench-" + std::to_string(getpid());
  const std::filesystem::path folder = std::filesystem::temp_directory_path() / run;
  int status = 0;
  try {
    std::filesystem::create_directory(folder);
    for (const double scale : {0.1, 1.0, 10.0}) {
      const auto workload = bench::make_walkers("world", scale);
      const std::string name = run + "-" + std::to_string(workload->entities.size());
      const dedicated::StoreOptions options{argc > 1 ? argv[1] : (folder / name).string(), argc > 1 ? name : "main"};
      Session(*workload, options).measure();
      measure_loading(*workload, options);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  std::filesystem::remove_all(folder);
  return status;
}
