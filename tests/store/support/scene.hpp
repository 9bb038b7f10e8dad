#pragma once

#include <doctest/doctest.h>

#include <list>
#include <map>

#include <tandem/content.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/store.hpp>
#include <tandem/tandem.hpp>

#include "store/support/databases.hpp"

using namespace std::chrono_literals;
using namespace tandem;
using namespace tandem::dedicated;

#define REQUIRE_OK(expression)                                       \
  do {                                                               \
    const auto& outcome_ = (expression);                             \
    if (!outcome_) FAIL(#expression ": ", outcome_.error().message); \
  } while (false)

/// The message of an outcome that should be a failure.
template <class Outcome>
std::string message_of(const Outcome& outcome) {
  return outcome ? "it succeeded" : outcome.error().message;
}

#define CHECK_FAILS(expression, text) CHECK(doctest::String(message_of(expression).c_str()) == doctest::Contains(text))

/// Empty if the entity has no such property.
Property value_in(const SavedEntity& entity, std::string_view name);

struct Rules {
  Rules() { REQUIRE(schema.add_type("spark", {.transient = true})); }

  Schema schema;
  Key<int> gold = schema.add<int>("gold");
  Key<std::string> name = schema.add<std::string>("name");
  Key<EntityId> friend_id = schema.add<EntityId>("friend");
  Key<float> mood = schema.add<float>("mood", {.transient = true});
};

/// A server with a store. Destroying it without close() loses what a crash would.
struct Host {
  Host(const Schema& schema, const ServerOptions& options) : server(schema, options) {}

  EntityManager& entities() { return server.entities(); }
  bool has_logged(const std::string& text) const { return log.find(text) != std::string::npos; }

  Server server;
  std::string address, log;
  std::map<ClientId, std::vector<EntityId>> joined;
  std::optional<Content> content;
  std::unique_ptr<Store> store;
};

/// Servers and clients on a MemoryNetwork, with real databases behind them.
class Scene : public Rules {
 public:
  /// Opened, but not yet loaded.
  Result<Host*> open(StoreOptions options, const std::optional<Schema>& other_schema = {});
  /// Loaded, listening and announced.
  Host& start(const StoreOptions& options, const std::optional<Schema>& other_schema = {});
  /// Makes a loaded host listen, and announces it.
  static Host& serve(Host& host);
  void crash(Host& host);
  void stop(Host& host);

  Client& connect(const std::string& address, const std::string& ticket);
  /// User 0 has no ticket.
  Client& connect(Host& host, std::uint64_t user);
  /// Connects and waits for on_joined.
  Client& join(Host& host, std::uint64_t user);

  void step();
  void until(const std::function<bool()>& holds);
  /// Waits until all that the host has done is durable.
  void save(Host& host);
  /// These wait for the outcome.
  Result<SavedUser> read_user(Host& host, std::uint64_t user);
  Result<SavedEntity> edit_offline(Host& host, const OfflineEdit& edit);

  Folder folder;
  TicketSecretKey signing_key = TicketSecretKey::generate();
  bool tickets = true;
  std::map<const Client*, Reason> endings;
  MemoryNetwork network;

 private:
  std::list<Host> hosts_;
  std::list<Client> clients_;
};
