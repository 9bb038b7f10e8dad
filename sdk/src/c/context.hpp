#pragma once

#include <map>

#include <tandem/client.hpp>
#include <tandem/interpolation.hpp>
#include <tandem/memory_network.hpp>
#include <tandem/server.hpp>

#include "c/values.hpp"

namespace tandem::c {

/// What the C++ callbacks reported, queued for tandem_poll to return.
struct Notices {
  tandem_notice& add(std::int32_t type) { return list.emplace_back(tandem_notice{.type = type, .text = ""}); }

  std::vector<tandem_notice> list;
  OutputStorage storage;
};

/// What a handle names: a schema, a network, or an endpoint with its schema and perhaps a network.
struct Object {
  tandem_handle handle = 0;
  std::optional<Schema> schema;
  std::shared_ptr<MemoryNetwork> network;

  Notices pending;
  Notices delivered;    ///< What the last poll gave.
  OutputStorage reads;  ///< What tandem_get has given since then.
  bool polling = false;

  std::optional<Server> server;
  std::optional<Client> client;
  std::optional<Interpolation> interpolation;
  EntityManager* entities = nullptr;
  std::map<tandem_property, ScopedSubscription> observers;
  std::map<tandem_property, ScopedSubscription> checks;
  std::map<std::string, ScopedSubscription> handlers;
};

const PropertyInfo& property_in(const Schema& schema, tandem_property property);

}  // namespace tandem::c

/// A handle is a serial number and an index into the table. Serials begin at random, so that contexts differ.
struct tandem_context {  // NOLINT(readability-identifier-naming): C names it.
 public:
  using Object = tandem::c::Object;

  tandem_context();

  tandem_handle add(std::unique_ptr<Object> object);
  void release(tandem_handle handle);

  tandem::Schema& schema(tandem_handle handle) { return *with(&Object::schema, handle, "a schema").schema; }
  tandem::Server& server(tandem_handle handle) { return *with(&Object::server, handle, "a server").server; }
  tandem::Client& client(tandem_handle handle) { return *with(&Object::client, handle, "a client").client; }
  Object& endpoint(tandem_handle handle) { return with(&Object::entities, handle, "a server or client"); }
  /// An endpoint that is not inside its own poll.
  Object& idle_endpoint(tandem_handle handle);
  const std::shared_ptr<tandem::MemoryNetwork>& network(tandem_handle handle) {
    return with(&Object::network, handle, "a network").network;
  }

  /// In a catch block: sets `last_error` from the exception, and gives its status.
  tandem_status record_exception() noexcept;

  std::string last_error;
  tandem::LogCallback log;
  tandem::c::OutputStorage described;
  tandem::Result<tandem::Row>* answer = nullptr;  ///< To the command that is being handled.

 private:
  static constexpr std::uint64_t table_limit = 1 << 20;

  template <class Part>
  Object& with(Part Object::*part, tandem_handle handle, const char* sort) {
    Object* object = find(handle);
    if (object == nullptr || !(object->*part)) refuse(handle, sort);
    return *object;
  }
  Object* find(tandem_handle handle) const {
    Object* object = handle % table_limit < table_.size() ? table_[handle % table_limit].get() : nullptr;
    return object != nullptr && object->handle == handle ? object : nullptr;
  }
  [[noreturn]] void refuse(tandem_handle handle, const char* sort) const;

  std::vector<std::unique_ptr<Object>> table_;
  std::uint64_t serial_;
};

namespace tandem::c {

/// Wraps every C function, and turns any exception into a status.
template <class Body>
tandem_status call(tandem_context* context, Body body) noexcept {
  if (context == nullptr) return TANDEM_BAD_HANDLE;
  try {
    body();
    return TANDEM_OK;
  } catch (...) {
    return context->record_exception();
  }
}

}  // namespace tandem::c
