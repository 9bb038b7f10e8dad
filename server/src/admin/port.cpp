#include "admin/port.hpp"

#include <httplib.h>

#include <future>

#include <tandem/address.hpp>

#include "admin/api.hpp"

namespace tandem::dedicated::admin {
namespace {

using httplib::Request;
using httplib::Response;

struct InspectorFile {
  std::string_view name;
  std::string_view text;
};

constexpr InspectorFile inspector_files[] = {
#include "inspector_files.inc"
};

// With a charset, httplib does not compress it. Brotli at its default level would take longer than any route.
constexpr const char* json_type = "application/json; charset=utf-8";

const InspectorFile* inspector_file(std::string_view path) {
  const auto* file = std::ranges::find(inspector_files, path == "/" ? "/index.html" : path, &InspectorFile::name);
  return file != std::end(inspector_files) ? file : nullptr;
}

std::string media_type(std::string_view name) {
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  return name.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

std::string body_of(const std::string& text) { return text + '\n'; }
std::string body_of(const Json& json) { return body_of(text_of(json)); }

void send_error(Response& response, const HttpError& error) {
  response.status = error.status;
  response.set_content(body_of(Json{{"error", error.message}}), json_type);
}

void answer_probe(Response& response, std::string_view unready_reason) {
  response.status = unready_reason.empty() ? 200 : 503;
  response.set_content(std::string(unready_reason.empty() ? "ok" : unready_reason) + "\n", "text/plain");
}

}  // namespace

class Port::Impl {
 public:
  Impl(Context& context, Token token) : context_(context), token_(std::move(token)) {
    configure();
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      return answer_without_token(request, response) ? httplib::Server::HandlerResponse::Handled
                                                     : httplib::Server::HandlerResponse::Unhandled;
    });
    http_.Get("/metrics", [this](const Request&, Response& response) {
      response.set_content(read_metrics(context_), "text/plain; version=0.0.4; charset=utf-8");
    });
    const std::string id = "/([^/]{1,40})";
    http_.Get("/api/status", route(read_status));
    http_.Get("/api/schema", route(read_schema));
    http_.Get("/api/bandwidth", route(read_bandwidth));
    http_.Get("/api/map", route(draw_map));
    http_.Get("/api/clients", route(list_clients));
    http_.Delete("/api/clients" + id, route(kick_client));
    http_.Get("/api/users" + id, route(read_user));
    http_.Patch("/api/users" + id + "/entities" + id, route(edit_offline_entity));
    http_.Delete("/api/users" + id + "/entities" + id, route(destroy_offline_entity));
    http_.Get("/api/zones", route(list_zones));
    http_.Post("/api/passes", route(make_pass, 201));
    http_.Get("/api/entities", route(list_entities));
    http_.Post("/api/entities", route(spawn_entity, 201));
    http_.Get("/api/entities" + id, route(read_entity));
    http_.Patch("/api/entities" + id, route(edit_entity));
    http_.Delete("/api/entities" + id, route(destroy_entity));
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    context_.tasks.close();
    if (!serving_.valid()) return;
    // stop() does nothing until the listener thread is running.
    while (!http_.is_running() && serving_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    }
    http_.stop();
    serving_.wait();
  }

  Result<int> listen(const std::string& address) {
    const Result<Address> parsed = Address::parse(address);
    if (!parsed) return parsed.error();
    // As for the game's own port, a name means its IPv4 address.
    http_.set_address_family(parsed->is_numeric() ? AF_UNSPEC : AF_INET);
    int port = parsed->port;
    if (port == 0)
      port = http_.bind_to_any_port(parsed->host);
    else if (!http_.bind_to_port(parsed->host, port))
      port = -1;
    if (port < 0)
      return Error{ErrorCode::io, "cannot open the admin port " + address + ": it is in use, or not this machine's"};
    ::listen(socket_, SOMAXCONN);  // httplib's queue of 5 would make a browser's seventh request wait a second.
    serving_ = std::async(std::launch::async, [this] { http_.listen_after_bind(); });
    return port;
  }

 private:
  void configure() {
    http_.new_task_queue = [] { return new httplib::ThreadPool(8); };
    // The default also sets SO_REUSEPORT, which would let two servers share the port.
    http_.set_socket_options([this](socket_t socket) {
#ifdef _WIN32
      constexpr int option = SO_EXCLUSIVEADDRUSE;  // Here even SO_REUSEADDR would.
#else
      constexpr int option = SO_REUSEADDR;
#endif
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, option, reinterpret_cast<const char*>(&on), sizeof on);
      socket_ = socket;
    });
    http_.set_tcp_nodelay(true);
    http_.set_keep_alive_max_count(1);  // An idle connection would hold a thread, and a refused body is left unread.
    http_.set_keep_alive_timeout(2);
    http_.set_payload_max_length(std::size_t{1} << 20);
    http_.set_default_headers({{"Content-Security-Policy",
                                "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                                "require-trusted-types-for 'script'"},
                               {"X-Content-Type-Options", "nosniff"},
                               {"Cache-Control", "no-store"}});
    http_.set_exception_handler([](const Request&, Response& response, const std::exception_ptr& thrown) {
      try {
        std::rethrow_exception(thrown);
      } catch (const HttpError& error) {
        send_error(response, error);
      } catch (const std::exception& error) {
        send_error(response, {500, error.what()});
      } catch (...) {
        send_error(response, {500, "one of the game's callbacks threw"});
      }
    });
    http_.set_error_handler([](const Request&, Response& response) {
      if (!response.body.empty()) return;
      if (response.status == 413) return send_error(response, {413, "send at most 1 MiB, as application/json"});
      send_error(response,
                 {response.status, response.status == 404 ? "there is no such route" : "the request is malformed"});
    });
  }

  /// Answers the probes and the inspector's files, which reveal nothing of the world, and rejects any other request
  /// that lacks the token. False if the request should go on to its route.
  bool answer_without_token(const Request& request, Response& response) const {
    if (request.path == "/healthz") {
      answer_probe(response, context_.health.is_alive() ? "" : "stalled");
    } else if (request.path == "/readyz") {
      answer_probe(response, context_.health.unready_reason());
    } else if (const InspectorFile* file = inspector_file(request.path)) {
      response.set_content(file->text.data(), file->text.size(), media_type(file->name));
    } else if (!token_.admits(request.get_header_value("Authorization"))) {
      response.set_header("WWW-Authenticate", "Bearer");
      send_error(response, {401, "send the admin token, as \"Authorization: Bearer TOKEN\""});
    } else {
      return false;
    }
    return true;
  }

  template <class Reply>
  httplib::Server::Handler route(Reply (*answer)(Context&, const ApiCall&), int status = 200) {
    return [this, answer, status](const Request& request, Response& response) {
      ApiCall call{request.params, request.body};
      call.parameters.erase("id");
      call.parameters.erase("user");
      if (request.matches.size() > 1) call.parameters.emplace("user", request.matches[1]);
      if (request.matches.size() > 1) call.parameters.emplace("id", request.matches[request.matches.size() - 1]);
      response.set_content(body_of(answer(context_, call)), json_type);
      response.status = status;
    };
  }

  Context& context_;
  Token token_;
  httplib::Server http_;
  socket_t socket_ = INVALID_SOCKET;
  std::future<void> serving_;
};

Port::Port(Context& context, Token token) : impl_(std::make_unique<Impl>(context, std::move(token))) {}
Port::~Port() = default;

Result<int> Port::listen(const std::string& address) { return impl_->listen(address); }

}  // namespace tandem::dedicated::admin
