#include "admin/port.hpp"

#include <algorithm>

#include "admin/api.hpp"
#include "admin/http_server.hpp"

namespace tandem::dedicated::admin {
namespace {

struct InspectorFile {
  std::string_view name;
  std::string_view text;
};

constexpr InspectorFile inspector_files[] = {
#include "inspector_files.inc"
};

const InspectorFile* inspector_file(std::string_view path) {
  const auto* file = std::ranges::find(inspector_files, path == "/" ? "/index.html" : path, &InspectorFile::name);
  return file != std::end(inspector_files) ? file : nullptr;
}

std::string media_type(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

HttpReply json_reply(int status, const std::string& text) {
  return {status, "application/json; charset=utf-8", text + '\n'};
}
HttpReply json_reply(int status, const Json& json) { return json_reply(status, text_of(json)); }

HttpReply probe_reply(std::string_view unready_reason) {
  if (unready_reason.empty()) return {200, "text/plain", "ok\n"};
  return {503, "text/plain", std::string(unready_reason) + '\n'};
}

HttpReply metrics_reply(Context& context, const ApiCall& /*call*/) {
  return {200, "text/plain; version=0.0.4; charset=utf-8", read_metrics(context)};
}

template <auto answer, int status = 200>
HttpReply api(Context& context, const ApiCall& call) {
  return json_reply(status, answer(context, call));
}

struct Route {
  std::string_view method;
  std::string_view pattern;  ///< A segment such as ":id" matches any, and becomes the call's parameter of that name.
  HttpReply (*answer)(Context&, const ApiCall&);
};

constexpr Route routes[] = {
    {"GET", "/metrics", metrics_reply},
    {"GET", "/api/status", api<read_status>},
    {"GET", "/api/schema", api<read_schema>},
    {"GET", "/api/bandwidth", api<read_bandwidth>},
    {"GET", "/api/map", api<draw_map>},
    {"GET", "/api/clients", api<list_clients>},
    {"DELETE", "/api/clients/:id", api<kick_client>},
    {"GET", "/api/zones", api<list_zones>},
    {"POST", "/api/passes", api<make_pass, 201>},
    {"GET", "/api/entities", api<list_entities>},
    {"POST", "/api/entities", api<spawn_entity, 201>},
    {"GET", "/api/entities/:id", api<read_entity>},
    {"PATCH", "/api/entities/:id", api<edit_entity>},
    {"DELETE", "/api/entities/:id", api<destroy_entity>},
    {"GET", "/api/users/:user", api<read_user>},
    {"PATCH", "/api/users/:user/entities/:id", api<edit_offline_entity>},
    {"DELETE", "/api/users/:user/entities/:id", api<destroy_offline_entity>},
};

using Parameters = decltype(ApiCall::parameters);

/// Removes the first "/segment" from a path, and gives it without its slash.
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

/// The parameters in the path, if it fits the pattern.
std::optional<Parameters> match(std::string_view pattern, std::string_view path) {
  Parameters parameters;
  while (pattern.starts_with('/') && path.starts_with('/')) {
    const std::string_view wanted = take_segment(pattern);
    const std::string_view given = take_segment(path);
    if (wanted.starts_with(':') && !given.empty())
      parameters.emplace(wanted.substr(1), given);
    else if (wanted != given)
      return std::nullopt;
  }
  return pattern.empty() && path.empty() ? std::optional(parameters) : std::nullopt;
}

HttpReply follow_route(Context& context, const HttpRequest& request) {
  const std::string_view method = request.method == "HEAD" ? std::string_view("GET") : request.method;
  for (const Route& route : routes) {
    std::optional<Parameters> parameters = route.method == method ? match(route.pattern, request.path) : std::nullopt;
    if (!parameters) continue;
    for (const auto& given : request.query) {
      if (parameters->contains(given.first)) throw HttpError{400, "the parameter " + given.first + " is given twice"};
      parameters->insert(given);
    }
    const ApiCall call{*std::move(parameters), request.body};
    require_run(call);
    return route.answer(context, call);
  }
  throw HttpError{404, "there is no such route"};
}

}  // namespace

class Port::Impl final : HttpHandler {
 public:
  Impl(Context& context, Token token, const AdminLimits& limits)
      : context_(context), token_(std::move(token)), http_(*this, limits) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() override { context_.tasks.close(); }

  Result<int> listen(const std::string& address) {
    const Result<Address> parsed = Address::parse(address);
    return parsed ? http_.listen(*parsed) : parsed.error();
  }

 private:
  /// Answers the probes and the inspector's files, which reveal nothing of the world, and rejects any other request
  /// that lacks the token.
  std::optional<HttpReply> screen(const HttpRequest& request) override {
    if (request.path == "/healthz") return probe_reply(context_.health.is_alive() ? "" : "stalled");
    if (request.path == "/readyz") return probe_reply(context_.health.unready_reason());
    if (const InspectorFile* file = inspector_file(request.path))
      return HttpReply{200, media_type(file->name), std::string(file->text)};
    if (token_.admits(request.authorization)) return std::nullopt;
    return error(401, "send the admin token, as \"Authorization: Bearer TOKEN\"");
  }

  HttpReply answer(const HttpRequest& request) override {
    try {
      return follow_route(context_, request);
    } catch (const HttpError& thrown) {
      return error(thrown.status, thrown.message);
    } catch (const std::exception& thrown) {
      return error(500, thrown.what());
    } catch (...) {
      return error(500, "one of the game's callbacks threw");
    }
  }

  HttpReply error(int status, const std::string& message) override {
    return json_reply(status, Json{{"error", message}});
  }

  Context& context_;
  Token token_;
  HttpServer http_;  ///< Last, so that its threads end before the rest is destroyed.
};

Port::Port(Context& context, Token token, const AdminLimits& limits)
    : impl_(std::make_unique<Impl>(context, std::move(token), limits)) {}
Port::~Port() = default;

Result<int> Port::listen(const std::string& address) { return impl_->listen(address); }

}  // namespace tandem::dedicated::admin
