#pragma once

#include <deque>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <tandem/tandem.hpp>

namespace tandem::test {

/// A seeded game that uses most of replication at once. Each of the server's callbacks checks its thread.
class BusyGame {
 public:
  explicit BusyGame(const ServerOptions& options);

  /// Starts connecting one more client: to `address`, or through the dialer.
  Client& invite(const std::string& address, const Dialer& dialer = {});
  /// Has the server and every synced client do something.
  void act();
  /// The server polls and ticks, and the clients poll.
  void step();
  /// Whether each client is synced, and all that was sent has been handled.
  bool is_settled();
  /// Checks each mirror against what its client may see.
  void check_mirrors();

  const std::thread::id thread = std::this_thread::get_id();
  Schema schema;
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<int> gold = schema.add<int>("gold", {.audience = Audience::owner});
  Key<std::string> name = schema.add<std::string>("name");
  Key<List<int>> items = schema.add<List<int>>("items");
  Server server;
  std::deque<Client> clients;
  std::vector<Reason> departures;  ///< As the server heard them.

 private:
  ServerOptions with_log(ServerOptions options);
  void check_thread() const;
  void welcome(ClientId client);
  Entity& spawn();
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  MemoryNetwork* network_;
  std::minstd_rand random_{7};
  std::vector<Entity*> things_;
  int unanswered_ = 0;
};

}  // namespace tandem::test
