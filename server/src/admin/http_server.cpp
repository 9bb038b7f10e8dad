#include "admin/http_server.hpp"

#include <microhttpd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "schedule.hpp"
#include "tcp_address.hpp"
#include "text.hpp"

namespace tandem::dedicated::admin {
namespace {

constexpr int worker_threads = 8;
/// For the URL and the headers. A body or a reply that is no longer is not worth dropping a connection for.
constexpr std::size_t header_bytes = 32 << 10;
/// For all bodies and replies together, beside one body of the largest size.
constexpr std::size_t most_held_bytes = 32 << 20;
/// A body of up to this many times the limit is read and thrown away before it is refused. Most clients look for a
/// reply only once they have sent everything, and would report a broken connection instead.
constexpr std::size_t tolerated_excess = 4;

}  // namespace

struct Connection {
  enum class Stage : std::uint8_t {
    unadmitted,
    receiving,
    working,  ///< The only stage that waits for us, and not for the peer. libmicrohttpd has it suspended.
    replying,
    dropped,  ///< libmicrohttpd has yet to close it.
  };

  bool is_open() const { return stage != Stage::dropped; }
  bool is_admitted() const { return is_open() && stage != Stage::unadmitted; }
  bool awaits_peer() const { return is_open() && stage != Stage::working; }
  bool is_large() const { return held_bytes > header_bytes; }

  void begin(Stage next) {
    stage = next;
    since = Clock::now();
  }

  /// libmicrohttpd lets no other thread close a connection, but closes one whose socket has ended.
  void drop() {
    constexpr int both_directions = 2;  // SHUT_RDWR, or SD_BOTH on Windows.
    ::shutdown(socket, both_directions);
    stage = Stage::dropped;
    held_bytes = 0;
  }

  std::string_view header(const char* name) const {
    const char* value = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, name);
    return value != nullptr ? value : "";
  }

  MHD_Connection* handle;
  MHD_socket socket;
  Clock::time_point since = Clock::now();  ///< When it began to wait: for the peer's request, a worker, or the reader.
  Stage stage = Stage::unadmitted;
  std::size_t body_bytes = 0;  ///< Counts those that were thrown away too.
  std::size_t held_bytes = 0;  ///< Of its body, and later of its reply.
  HttpRequest request{};
  HttpReply reply{};
};

namespace {

MHD_Result add_to_query(void* request, MHD_ValueKind /*kind*/, const char* name, std::size_t name_size,
                        const char* value, std::size_t value_size) {
  static_cast<HttpRequest*>(request)->query.emplace(std::string_view(name, name_size),
                                                    std::string_view(value, value_size));
  return MHD_YES;
}

MHD_Result send_reply(Connection& connection, HttpReply reply) {
  connection.reply = std::move(reply);
  auto& [status, media_type, body] = connection.reply;
  MHD_Response* response = MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_PERSISTENT);
  if (response == nullptr) return MHD_NO;
  MHD_add_response_header(response, "Connection", "close");
  MHD_add_response_header(response, "Content-Type", media_type.c_str());
  MHD_add_response_header(response, "Content-Security-Policy",
                          "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                          "require-trusted-types-for 'script'");
  MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
  MHD_add_response_header(response, "Cache-Control", "no-store");
  if (status == 401) MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
  const MHD_Result queued = MHD_queue_response(connection.handle, static_cast<unsigned>(status), response);
  MHD_destroy_response(response);
  return queued;
}

}  // namespace

class HttpServer::Impl {
 public:
  Impl(HttpHandler& handler, const AdminLimits& limits) : handler_(handler), limits_(limits) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    queued_.notify_all();
    stopped_.notify_all();
    for (std::thread& thread : threads_) thread.join();  // Now no connection is suspended, as libmicrohttpd requires.
    if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
  }

  Result<int> listen(const Address& address) {
    const std::string failure = "cannot open the admin port " + address.text() + ": ";
    const TcpAddress resolved = resolve_for_listening(address);
    if (!resolved) return Error{ErrorCode::io, failure + "its host is unknown"};
    start_daemon(*resolved);
    if (daemon_ == nullptr) return Error{ErrorCode::io, failure + "it is in use, or not this machine's"};

    threads_.emplace_back([this] { enforce_deadlines(); });
    for (int i = 0; i < worker_threads; ++i) threads_.emplace_back([this] { work(); });
    return MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
  }

 private:
  using Stage = Connection::Stage;

  void start_daemon(const addrinfo& address) {
    MHD_OptionItem options[] = {
        {MHD_OPTION_SOCK_ADDR, 0, address.ai_addr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, header_bytes, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, static_cast<std::intptr_t>(limits_.request_time.count()), nullptr},
        // At this limit it would stop accepting, so it is above ours, with room for those that were dropped.
        {MHD_OPTION_CONNECTION_LIMIT, static_cast<std::intptr_t>(2 * limits_.connections), nullptr},
#ifdef _WIN32
        {MHD_OPTION_LISTENING_ADDRESS_REUSE, 0, nullptr},  // Or another program could take over the port.
#endif
        {MHD_OPTION_END, 0, nullptr}};
    // On Linux this means epoll. With poll, each event makes it scan the unfinished headers of every connection again.
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME;
    if (address.ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
    daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, &on_request, this, MHD_OPTION_NOTIFY_CONNECTION,
                               &on_connection, this, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
  }

  static void on_connection(void* self, MHD_Connection* handle, void** context, MHD_ConnectionNotificationCode code) {
    Impl& server = *static_cast<Impl*>(self);
    const std::lock_guard lock(server.mutex_);
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
      *context = &server.add(handle);
    else
      server.connections_.remove_if([&](const Connection& each) { return each.handle == handle; });
  }

  /// Runs after the headers, for each piece of the body, after the body, and when a worker has made the reply.
  static MHD_Result on_request(void* self, MHD_Connection* handle, const char* path, const char* method,
                               const char* /*version*/, const char* piece, std::size_t* piece_size, void** /*state*/) {
    Impl& server = *static_cast<Impl*>(self);
    auto& connection =
        *static_cast<Connection*>(MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
    const std::lock_guard lock(server.mutex_);
    if (connection.stage == Stage::unadmitted) return server.take_headers(connection, method, path);
    if (connection.stage == Stage::replying) return send_reply(connection, std::move(connection.reply));
    if (connection.stage != Stage::receiving) return MHD_NO;
    if (*piece_size > 0) return server.take_piece(connection, {piece, std::exchange(*piece_size, 0)});
    return server.queue(connection);
  }

  Connection& add(MHD_Connection* handle) {
    if (count(&Connection::is_open) >= limits_.connections)
      drop_slowest([](const Connection& each) { return each.stage == Stage::unadmitted; });
    const MHD_socket socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return connections_.emplace_back(Connection{handle, socket});
  }

  MHD_Result take_headers(Connection& connection, const char* method, const char* path) {
    HttpRequest& request = connection.request = {method, path, std::string(connection.header("Authorization"))};
    if (std::optional<HttpReply> reply = handler_.screen(request)) return send_reply(connection, *std::move(reply));

    if (const std::string_view coding = connection.header("Content-Encoding"); !coding.empty() && coding != "identity")
      return send_reply(connection, handler_.error(415, "send the body with no compression"));
    if (parse_number<std::uint64_t>(connection.header("Content-Length")) > tolerated_excess * limits_.body_bytes)
      return refuse_size(connection);
    // A short reply is about to leave, and may be the only news of a change.
    const auto may_go = [](const Connection& each) { return each.stage == Stage::receiving || each.is_large(); };
    if (count(&Connection::is_admitted) >= limits_.connections / 2 && !drop_slowest(may_go))
      return send_reply(connection, too_busy());
    MHD_get_connection_values_n(connection.handle, MHD_GET_ARGUMENT_KIND, &add_to_query, &request);
    connection.stage = Stage::receiving;
    return MHD_YES;
  }

  MHD_Result take_piece(Connection& connection, std::string_view piece) {
    connection.body_bytes += piece.size();
    if (connection.body_bytes <= limits_.body_bytes) connection.request.body += piece;
    connection.held_bytes = connection.request.body.size();
    // libmicrohttpd cannot reply in the middle of a body, so one that cannot go on is cut off.
    return connection.body_bytes <= tolerated_excess * limits_.body_bytes && find_memory(connection) ? MHD_YES : MHD_NO;
  }

  HttpReply too_busy() { return handler_.error(503, "too many requests are under way, or the server is closing"); }

  MHD_Result refuse_size(Connection& connection) {
    const std::string most = std::to_string(limits_.body_bytes);
    return send_reply(connection, handler_.error(413, "a body may have at most " + most + " bytes"));
  }

  MHD_Result queue(Connection& connection) {
    if (stopping_) return MHD_NO;
    if (connection.body_bytes > limits_.body_bytes) return refuse_size(connection);
    connection.begin(Stage::working);
    MHD_suspend_connection(connection.handle);
    queue_.push_back(&connection);
    queued_.notify_one();
    return MHD_YES;
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      queued_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      Connection& connection = *queue_.front();
      queue_.pop_front();
      // Its sender has probably given up by now, and would not expect a change any more.
      const bool is_late = stopping_ || is_overdue(connection);
      lock.unlock();
      HttpRequest request = std::move(connection.request);
      connection.reply = is_late ? too_busy() : handler_.answer(request);
      lock.lock();
      connection.begin(Stage::replying);
      connection.held_bytes = connection.reply.body.size();
      find_memory(connection);
      MHD_resume_connection(connection.handle);
    }
  }

  /// libmicrohttpd's own timeout begins again with each byte, so a peer could keep a connection for hours.
  void enforce_deadlines() {
    std::unique_lock lock(mutex_);
    while (!stopped_.wait_for(lock, std::chrono::milliseconds(500), [this] { return stopping_; })) {
      for (Connection& connection : connections_) {
        if (connection.awaits_peer() && is_overdue(connection)) connection.drop();
      }
    }
  }

  bool is_overdue(const Connection& connection) const {
    return Clock::now() - connection.since >
           (connection.stage == Stage::replying ? limits_.reply_time : limits_.request_time);
  }

  std::size_t count(bool (Connection::*holds)() const) const {
    return static_cast<std::size_t>(std::ranges::count_if(connections_, holds));
  }

  /// Drops others until what this connection holds fits. False if the rest is held for the workers.
  bool find_memory(const Connection& needy) {
    const auto held_bytes = [this] {
      return std::transform_reduce(connections_.begin(), connections_.end(), std::size_t{0}, std::plus(),
                                   std::mem_fn(&Connection::held_bytes));
    };
    while (needy.is_large() && held_bytes() > most_held_bytes + limits_.body_bytes) {
      if (!drop_slowest([&](const Connection& each) { return &each != &needy && each.is_large(); })) return false;
    }
    return true;
  }

  /// Drops the one of these that has kept the server waiting longest. False if none keeps it waiting.
  bool drop_slowest(const std::function<bool(const Connection&)>& may_go) {
    Connection* slowest = nullptr;
    for (Connection& each : connections_) {
      if (each.awaits_peer() && may_go(each) && (slowest == nullptr || each.since < slowest->since)) slowest = &each;
    }
    if (slowest != nullptr) slowest->drop();
    return slowest != nullptr;
  }

  HttpHandler& handler_;
  AdminLimits limits_;
  MHD_Daemon* daemon_ = nullptr;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  ///< Guards all below, but for the request and reply of a connection that is being worked on.
  std::condition_variable queued_;
  std::condition_variable stopped_;
  std::list<Connection> connections_;
  std::deque<Connection*> queue_;
  bool stopping_ = false;
};

HttpServer::HttpServer(HttpHandler& handler, const AdminLimits& limits)
    : impl_(std::make_unique<Impl>(handler, limits)) {}
HttpServer::~HttpServer() = default;

Result<int> HttpServer::listen(const Address& address) { return impl_->listen(address); }

}  // namespace tandem::dedicated::admin
