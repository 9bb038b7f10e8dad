#pragma once

#include "base/scope_exit.hpp"
#include "c/object.hpp"

namespace tandem::c {

struct Answer {
  std::optional<Responder<Row>> responder;  ///< Empty once it has been deferred.
  Result<Row> reply = Row();
};

}  // namespace tandem::c

/// A handle is a serial number and an index into the table. Serials begin at random, so that contexts differ.
struct tandem_context {  // NOLINT(readability-identifier-naming): C names it.
 public:
  using Object = tandem::c::Object;
  using Endpoint = tandem::c::Endpoint;

  tandem_context();

  tandem_handle add(std::unique_ptr<Object> object);
  /// Adds a new T, after `prepare(T&)`, and sets the result to its handle.
  template <class T, class Prepare>
  void make(tandem_handle* result, Prepare prepare) {
    tandem::c::non_null(result, "the result");
    auto object = std::make_unique<T>();
    prepare(*object);
    *result = add(std::move(object));
  }
  void release(tandem_handle handle);

  /// `T` is an Object that says what `sort` it is.
  template <class T>
  T& get(tandem_handle handle) const {
    T* object = dynamic_cast<T*>(find(handle));
    if (object == nullptr) refuse(handle, T::sort);
    return *object;
  }
  tandem::c::World& world(tandem_handle handle) const {
    Object* object = find(handle);
    if (object == nullptr || !object->is_world) refuse(handle, tandem::c::World::sort);
    return static_cast<tandem::c::World&>(*object);
  }
  Endpoint& endpoint(tandem_handle handle) const { return get<Endpoint>(handle); }
  tandem::Schema& schema(tandem_handle handle) const { return *part(&Object::schema, handle, "a schema"); }
  tandem::Server& server(tandem_handle handle) const { return *part(&Endpoint::server, handle, "a server"); }
  tandem::Client& client(tandem_handle handle) const { return *part(&Endpoint::client, handle, "a client"); }
  tandem::Replay& replay(tandem_handle handle) const { return *part(&Endpoint::replay, handle, "a replay"); }
  const std::shared_ptr<tandem::MemoryNetwork>& network(tandem_handle handle) const {
    return part(&Object::network, handle, "a network");
  }

  /// Marks it as busy until the result is destroyed. Fails inside one of its own callbacks, or inside a step.
  [[nodiscard]] auto enter(tandem::c::Polled& polled) const {
    check_idle(&polled);
    polled.is_busy = true;
    return tandem::detail::ScopeExit([&polled] { polled.is_busy = false; });
  }
  /// The same for a prediction, inputs or a simulator, which is about to run steps.
  [[nodiscard]] auto start_steps(tandem_handle handle) {
    check_idle(nullptr);
    runner = handle;
    return tandem::detail::ScopeExit([this] { runner = 0; });
  }

  /// In a catch block: sets `last_error` from the exception, and gives its status.
  tandem_status record_exception() noexcept;

  std::string last_error;
  tandem::LogCallback log;
  tandem::c::OutputStorage described, stats, secrets;  ///< What the last call of each sort gave.
  tandem::c::Answer* answer = nullptr;                 ///< To the command that is being handled.
  tandem_handle runner = 0;                            ///< What is running steps.
  tandem_handle step = 0;                              ///< The world that steps are given.

 private:
  static constexpr std::uint64_t table_limit = 1 << 20;

  template <class Part, class T>
  Part& part(Part T::*member, tandem_handle handle, const char* sort) const {
    T* object = dynamic_cast<T*>(find(handle));
    if (object == nullptr || !(object->*member)) refuse(handle, sort);
    return object->*member;
  }
  Object* find(tandem_handle handle) const {
    const auto place = static_cast<std::size_t>(handle % table_limit);
    Object* object = place < table_.size() ? table_[place].get() : nullptr;
    return object != nullptr && object->handle == handle ? object : nullptr;
  }
  void check_idle(const tandem::c::Polled* polled) const;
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
