#include "admin/api.hpp"

#include <random>

namespace tandem::dedicated::admin {

Json ApiCall::object(const std::vector<std::string>& keys) const {
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 8) throw HttpError{400, "the body is nested deeper than any value can be"};
    return true;
  };
  Json json = Json::parse(body, limit_depth, false);
  if (!json.is_object()) throw HttpError{400, "the body must be a JSON object"};
  for (const auto& member : json.items()) {
    if (std::ranges::find(keys, member.key()) == keys.end())
      throw HttpError{400, "unknown key \"" + member.key() + "\"; the keys here are " + Json(keys).dump()};
  }
  return json;
}

const std::string& this_run() {
  static const std::string run = [] {
    std::random_device random;
    return std::to_string(std::uniform_int_distribution<std::uint64_t>()(random));
  }();
  return run;
}

void require_run(const ApiCall& call) {
  if (call.text("run", this_run()) != this_run())
    throw HttpError{412, "the server has restarted since that run, so nothing was done"};
}

void in_steps(Context& context, const MainThreadQueue::Step& step) {
  const Health::Phase phase = context.health.phase;
  if (phase != Health::Phase::serving)
    throw HttpError{503, "the server is " + std::string(context.health.unready_reason())};
  if (!context.tasks.submit(step, Health::stall_timeout))
    throw HttpError{503, "the server had no time for this request, or is closing"};
}

void require_client(Server& server, ClientId client) {
  if (client && !server.stats().client(client))
    throw HttpError{404, "client " + std::to_string(client.value()) + " is not connected"};
}

}  // namespace tandem::dedicated::admin
