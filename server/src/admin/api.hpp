#pragma once

// The routes of the admin port. They run on its HTTP threads, and reach the world only through the main-thread queue.

#include <map>
#include <string>

#include "admin/port.hpp"
#include "base/json_text.hpp"
#include "text.hpp"

namespace tandem::dedicated::admin {

using Json = nlohmann::json;

/// Thrown by a route to end the request with this HTTP status.
struct HttpError {
  int status;
  std::string message;
};

struct ApiCall {
  std::string text(const std::string& name, const std::string& otherwise = "") const {
    const auto found = parameters.find(name);
    return found != parameters.end() ? found->second : otherwise;
  }

  template <class Number>
  Number number(const std::string& name, Number otherwise, Number least = std::numeric_limits<Number>::lowest(),
                Number most = std::numeric_limits<Number>::max()) const {
    if (!parameters.contains(name)) return otherwise;
    const std::optional<Number> given = parse_number<Number>(text(name));
    if (given && *given >= least && *given <= most) return *given;
    throw HttpError{400, name + " must be a number from " + Json(least).dump() + " to " + Json(most).dump()};
  }

  /// The body, which must be an object with no other keys than these.
  Json object(const std::vector<std::string>& keys) const;

  std::map<std::string, std::string> parameters;  ///< Those of the query, and those that the route finds in the path.
  std::string_view body;
};

/// Names this run of the server. Another run has other clients under the same numbers, and may have other entities.
const std::string& this_run();
/// Throws a 412 for a call whose `run` names another run.
void require_run(const ApiCall& call);

/// Runs `step` on the main thread until it gives true.
void in_steps(Context& context, const MainThreadQueue::Step& step);

template <class Work>
void on_main_thread(Context& context, Work work) {
  in_steps(context, [&] {
    work();
    return true;
  });
}

/// Visits every entity on the main thread, a few at a time. Ticks may come in between.
template <class Visit>
void scan(Context& context, Visit visit) {
  constexpr int entities_per_step = 256;
  EntityManager& entities = context.server.entities();
  std::optional<decltype(entities.begin())> last;  // Only its position is used: the entity may be gone by then.
  in_steps(context, [&] {
    auto next = last ? ++*last : entities.begin();
    for (int visited = 1; next != entities.end(); ++next, ++visited) {
      visit(*next);
      if (visited == entities_per_step) break;
    }
    last = next;
    return next == entities.end();
  });
}

/// Main thread only. Throws a 404 for a client that is not connected, but accepts ClientId().
void require_client(Server& server, ClientId client);

Json entity_json(EntityId id, const std::string& type, ClientId owner, const Row& properties);
/// A body's `properties`, converted to their declared types. A null gives an empty value.
Row values_in(Context& context, const Json& body);

Json read_entity(Context& context, const ApiCall& call);
Json edit_entity(Context& context, const ApiCall& call);
Json spawn_entity(Context& context, const ApiCall& call);
Json destroy_entity(Context& context, const ApiCall& call);

/// These two give JSON text.
std::string list_entities(Context& context, const ApiCall& call);
std::string draw_map(Context& context, const ApiCall& call);

Json read_status(Context& context, const ApiCall& call);
Json read_schema(Context& context, const ApiCall& call);
Json read_bandwidth(Context& context, const ApiCall& call);
Json list_clients(Context& context, const ApiCall& call);
Json kick_client(Context& context, const ApiCall& call);

Json read_user(Context& context, const ApiCall& call);
Json edit_offline_entity(Context& context, const ApiCall& call);
Json destroy_offline_entity(Context& context, const ApiCall& call);

Json list_zones(Context& context, const ApiCall& call);
Json make_pass(Context& context, const ApiCall& call);

/// In Prometheus's text format.
std::string read_metrics(Context& context);

}  // namespace tandem::dedicated::admin
