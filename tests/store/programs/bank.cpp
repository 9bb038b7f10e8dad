// Plays the bank on the store that its argument names, for crash_test.cpp to kill. It prints each ID that a client
// could have seen, and each day that it was told is durable.

#include "store/support/bank.hpp"

#include <iostream>
#include <thread>

#include <tandem/store.hpp>

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::cout << "opening" << std::endl;
  const Bank bank;
  tandem::Server server(bank.schema);
  const auto opened = tandem::dedicated::Store::open(server, {.location = argv[1], .save_interval = 5ms, .lease = 1s});
  const tandem::Result<void> loaded = opened ? (*opened)->load() : opened.error();
  if (!loaded) {
    std::cout << "failed: " << loaded.error().message << std::endl;
    return 1;
  }
  tandem::dedicated::Store& store = **opened;
  if (store.fresh()) bank.found(server.entities());

  for (int tick = 0; tick < 30'000; ++tick) {
    store.poll();
    std::cout << "id " + std::to_string(bank.trade(server.entities()).value()) + "\n" << std::flush;
    const std::uint64_t day = (*server.entities().of_type("ledger").begin()).get(bank.days);
    if (tick % 4 == 0)
      store.when_durable([day] { std::cout << "durable " + std::to_string(day) + "\n" << std::flush; });
    server.tick();
    std::this_thread::sleep_for(1ms);
  }
}
