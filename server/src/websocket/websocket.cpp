#include "websocket/websocket.hpp"

#include <libwebsockets.h>

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "websocket/tcp_listener.hpp"

namespace tandem::dedicated {
namespace {

constexpr std::size_t message_size = 1400;
// Every datagram has a cipher's tag or a key. Refusing less bounds the messages in one read.
constexpr std::size_t shortest_message = 16;
// These bound one poll during a flood.
constexpr int accepts_per_poll = 256;
constexpr std::size_t read_size = 4096;
// For the players, and for handshakes, so that a full server can still say so.
constexpr std::size_t wanted_sockets = Transport::default_max_connections + 512;

/// Datagrams, end to end in one buffer.
class DatagramList {
 public:
  bool empty() const { return next_ == entries_.size(); }

  void push(Transport::Remote remote, Transport::Bytes datagram) {
    entries_.push_back({remote, bytes_.size(), datagram.size()});
    bytes_.insert(bytes_.end(), datagram.begin(), datagram.end());
  }
  /// The bytes last until the next push().
  std::pair<Transport::Remote, Transport::Bytes> pop() {
    const Entry& entry = entries_[next_++];
    return {entry.remote, Transport::Bytes(bytes_).subspan(entry.offset, entry.size)};
  }

 private:
  struct Entry {
    Transport::Remote remote;
    std::size_t offset, size;
  };
  std::vector<Entry> entries_;
  std::vector<std::uint8_t> bytes_;
  std::size_t next_ = 0;
};

/// The lines of a request's header of this name, joined by commas.
std::string header_of(lws* stream, lws_token_indexes name) {
  std::string text;
  for (int line = 0;; ++line) {
    const int size = lws_hdr_fragment_length(stream, name, line);
    if (size == 0) return text;
    std::string part(size + 1, '\0');
    lws_hdr_copy_fragment(stream, part.data(), size + 1, name, line);
    text.append(line > 0 ? "," : "").append(part, 0, size);
  }
}

/// Whether an Origin header names a page of this machine. Programs other than browsers send none.
bool is_local_page(std::string_view origin) {
  if (origin.empty()) return true;
  const std::size_t scheme = origin.find("://");
  if (scheme == std::string_view::npos) return false;
  std::string_view host = origin.substr(scheme + 3);
  host = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  const std::optional<IpAddress> address = IpAddress::parse(host);
  return address ? address->is_loopback() : host == "localhost";
}

class WebSocketServer final : public Transport {
 public:
  WebSocketServer(TcpListener listener, WebSocketOptions options)
      : listener_(std::move(listener)), options_(std::move(options)) {
    lws_set_log_level(0, nullptr);  // It would write strangers' mistakes to stderr.
    lws_context_creation_info info{};
    info.port = CONTEXT_PORT_NO_LISTEN_SERVER;
    info.options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS;
    info.protocols = protocols_.data();
    info.user = this;
    info.uid = info.gid = -1;
    context_.reset(lws_create_context(&info));
    if (context_) host_ = lws_create_vhost(context_.get(), &info);
  }

  bool has_started() const { return host_ != nullptr; }

  std::size_t payload_size() const override { return message_size; }
  std::uint64_t origin(Remote client) const override {
    const auto found = sockets_.find(client);
    return found != sockets_.end() ? found->second.address.origin() : 0;
  }
  std::size_t max_connections() const override {
    return std::min(default_max_connections, listener_.capacity() - listener_.capacity() / 10);
  }

  void receive(Receiver& receiver) override {
    for (int accepted = 0; accepted < accepts_per_poll && accept(receiver); ++accepted) continue;
    serve();
    for (const Remote remote : std::exchange(forwarded_, {})) {
      if (Socket* socket = find_open(remote)) reserve(*socket, receiver);
    }
    for (DatagramList arrived = std::exchange(inbox_, {}); !arrived.empty();) {
      const auto [remote, datagram] = arrived.pop();
      const auto socket = sockets_.find(remote);
      if (socket != sockets_.end() && socket->second.is_reserved) receiver.on_datagram(remote, datagram);
    }
  }

  // TCP would deliver every old snapshot before the newest. So a socket keeps only the last batch, and Tandem treats
  // the rest of an earlier one as it does any lost packets.
  void send(Remote to, Bytes datagram) override {
    Socket* socket = find_open(to);
    if (socket == nullptr || !socket->is_upgraded) return;
    if (std::exchange(socket->batch, batch_) != batch_) {
      socket->outbox = {};
      lws_callback_on_writable(socket->stream);
    }
    socket->outbox.push(to, datagram);
    has_sent_ = true;
  }

  void flush() override {
    if (!std::exchange(has_sent_, false)) return;
    ++batch_;
    serve();
  }

  void forget(Remote client) override {
    if (const auto found = sockets_.find(client); found != sockets_.end()) hang_up(found->second);
  }

 private:
  /// It lasts until both the library and the server have let go of it.
  struct Socket {
    Remote remote = 0;
    IpAddress address;         ///< The client's. Behind a trusted proxy, the proxy's until the request has been read.
    lws* stream = nullptr;     ///< Null once it is closed.
    bool is_reserved = false;  ///< Between Receiver::reserve() and forget().
    bool is_upgraded = false;
    std::vector<std::uint8_t> message;  ///< As much of it as has arrived.
    DatagramList outbox;
    std::uint64_t batch = 0;  ///< That the outbox is from.
  };

  Socket* find_open(Remote remote) {
    const auto found = sockets_.find(remote);
    return found != sockets_.end() && found->second.stream != nullptr ? &found->second : nullptr;
  }

  /// Reads and writes what is ready, without waiting.
  void serve() { lws_service(context_.get(), -1); }

  // From here on a connection counts as a handshake of the server's, and so comes under its limits and deadlines.
  // One from a trusted proxy must first say whose it is.
  bool accept(Receiver& receiver) {
    std::optional<TcpListener::Accepted> accepted = listener_.accept();
    if (!accepted) return false;
    lws* stream = lws_adopt_socket_vhost(host_, accepted->socket.release());
    if (stream == nullptr) return true;
    Socket& socket = sockets_[++last_remote_];
    socket = {last_remote_, accepted->peer, stream};
    lws_set_opaque_user_data(stream, &socket);
    if (!options_.proxies.contains(socket.address)) reserve(socket, receiver);
    return true;
  }

  void reserve(Socket& socket, Receiver& receiver) {
    socket.is_reserved = receiver.reserve(socket.address.origin(), [&] { return socket.remote; });
    if (!socket.is_reserved) hang_up(socket);
  }

  void hang_up(Socket& socket) {
    if (socket.stream != nullptr) {
      lws_set_opaque_user_data(socket.stream, nullptr);
      lws_set_timeout(socket.stream, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
    }
    sockets_.erase(Remote{socket.remote});
  }

  /// Any result but 0 closes the connection.
  static int on_event(lws* stream, lws_callback_reasons event, void* /*session*/, void* data, std::size_t size) {
    auto* socket = stream != nullptr ? static_cast<Socket*>(lws_get_opaque_user_data(stream)) : nullptr;
    if (socket == nullptr) return 0;
    auto& server = *static_cast<WebSocketServer*>(lws_context_user(lws_get_context(stream)));
    switch (event) {
      case LWS_CALLBACK_HTTP:
        return refuse(stream, HTTP_STATUS_BAD_REQUEST, "This port serves only WebSockets.");
      case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return server.on_request(*socket, static_cast<const char*>(data));
      case LWS_CALLBACK_ESTABLISHED:
        socket->is_upgraded = true;
        return 0;
      case LWS_CALLBACK_RECEIVE:
        return server.on_bytes(*socket, {static_cast<const std::uint8_t*>(data), size});
      case LWS_CALLBACK_SERVER_WRITEABLE:
        return on_writable(*socket);
      case LWS_CALLBACK_WSI_DESTROY:
        server.on_closed(*socket);
        return 0;
      default:
        return 0;
    }
  }

  static int refuse(lws* stream, unsigned status, const char* why) {
    lws_return_http_status(stream, status, why);
    return -1;
  }

  int on_request(Socket& socket, const char* protocol) {
    if (strcasecmp(protocol, "websocket") != 0) return -1;
    const std::string forwarded_for = header_of(socket.stream, WSI_TOKEN_X_FORWARDED_FOR);
    if (options_.only_this_machine &&
        !(forwarded_for.empty() && is_local_page(header_of(socket.stream, WSI_TOKEN_ORIGIN)))) {
      warn_once(
          "refused a WebSocket from a proxy or from another site's page; to let those in, give --ticket-key "
          "FILE, or --allow-anonymous to admit anyone");
      return refuse(socket.stream, HTTP_STATUS_FORBIDDEN, "This server admits only pages of its own machine.");
    }
    if (!socket.is_reserved) {
      socket.address = options_.proxies.client_of(socket.address, forwarded_for);
      forwarded_.push_back(socket.remote);
    } else if (!forwarded_for.empty()) {
      warn_once(
          "ignored X-Forwarded-For from an address that --websocket-proxy does not name; all clients of such a "
          "proxy share the limits of one address");
    }
    return 0;
  }

  void warn_once(const char* line) {
    if (!std::exchange(has_warned_, true)) options_.log(LogLevel::warning, line);
  }

  int on_bytes(Socket& socket, Bytes bytes) {
    if (lws_frame_is_binary(socket.stream) == 0 || socket.message.size() + bytes.size() > message_size) return -1;
    socket.message.insert(socket.message.end(), bytes.begin(), bytes.end());
    if (lws_is_final_fragment(socket.stream) == 0) return 0;
    if (socket.message.size() < shortest_message) return -1;
    inbox_.push(socket.remote, socket.message);
    socket.message.clear();
    return 0;
  }

  static int on_writable(Socket& socket) {
    std::array<std::uint8_t, LWS_PRE + message_size> frame;  // The library writes its header before the payload.
    while (!socket.outbox.empty()) {
      const Bytes datagram = socket.outbox.pop().second;
      std::ranges::copy(datagram, &frame[LWS_PRE]);
      if (lws_write(socket.stream, &frame[LWS_PRE], datagram.size(), LWS_WRITE_BINARY) < 0) return -1;
      if (!socket.outbox.empty() && lws_send_pipe_choked(socket.stream) != 0) {
        lws_callback_on_writable(socket.stream);
        return 0;
      }
    }
    socket.outbox = {};
    return 0;
  }

  void on_closed(Socket& socket) {
    socket.stream = nullptr;
    socket.outbox = {};
    if (!socket.is_reserved) hang_up(socket);
  }

  TcpListener listener_;
  WebSocketOptions options_;
  std::unordered_map<Remote, Socket> sockets_;
  Remote last_remote_ = 0;
  std::vector<Remote> forwarded_;  // Their requests have come through a trusted proxy, and they have no place yet.
  DatagramList inbox_;             // The library also reads during flush(), when there is no receiver.
  std::uint64_t batch_ = 1;
  bool has_sent_ = false;
  bool has_warned_ = false;

  std::array<lws_protocols, 2> protocols_{
      {{.name = "tandem", .callback = on_event, .rx_buffer_size = read_size, .tx_packet_size = read_size}}};
  lws_vhost* host_ = nullptr;
  // Last, since closing it calls on_event().
  std::unique_ptr<lws_context, decltype(&lws_context_destroy)> context_{nullptr, lws_context_destroy};
};

}  // namespace

Result<std::unique_ptr<Transport>> listen_on_websocket(Address& address, WebSocketOptions options) {
  Result<TcpListener> listener = TcpListener::open(address, wanted_sockets);
  if (!listener) return listener.error();
  auto server = std::make_unique<WebSocketServer>(*std::move(listener), std::move(options));
  if (!server->has_started()) return Error{ErrorCode::io, "libwebsockets did not start"};
  return {std::move(server)};
}

}  // namespace tandem::dedicated
