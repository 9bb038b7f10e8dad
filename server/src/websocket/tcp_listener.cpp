#include "websocket/tcp_listener.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>

#include "tcp_address.hpp"
#include "text.hpp"

namespace tandem::dedicated {
namespace {

// A socket stops being writable when it holds half this many bytes that TCP has not begun to send.
constexpr int most_unsent_bytes = 8192;
// libwebsockets allocates a table entry for each descriptor that the limit allows.
constexpr rlim_t most_descriptors = 1 << 20;

void set_option(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// A socket's address, as the system fills it in.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage); }
  Address numeric() {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(data(), size, host.data(), NI_MAXHOST, port.data(), NI_MAXSERV, NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), parse_number<std::uint16_t>(port.data()).value_or(0)};
  }
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Result<TcpListener> TcpListener::open(Address& address, std::size_t wanted) {
  const std::string failure = "cannot serve WebSockets on " + address.text() + ": ";
  const TcpAddress resolved = resolve_for_listening(address);
  if (!resolved) return Error{ErrorCode::not_found, failure + "its host is unknown"};

  Descriptor socket(::socket(resolved->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (resolved->ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  SocketAddress bound;
  if (bind(socket.get(), resolved->ai_addr, resolved->ai_addrlen) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), bound.data(), &bound.size) != 0) {
    return Error{ErrorCode::io, failure + std::generic_category().message(errno) +
                                    "; use an address of this machine, and a port that is free, or 0 for any"};
  }
  address.port = bound.numeric().port;
  return TcpListener(std::move(socket), wanted);
}

TcpListener::TcpListener(Descriptor socket, std::size_t wanted) : socket_(std::move(socket)) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(std::clamp<rlim_t>(limit.rlim_cur, FD_SETSIZE + wanted, most_descriptors), limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
  first_descriptor_ = std::min<std::size_t>(FD_SETSIZE, limit.rlim_cur / 4);
  capacity_ = limit.rlim_cur - first_descriptor_;
}

std::optional<TcpListener::Accepted> TcpListener::accept() const {
  SocketAddress peer;
  const Descriptor low(accept4(socket_.get(), peer.data(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (low.get() < 0) return std::nullopt;
  Descriptor socket(fcntl(low.get(), F_DUPFD_CLOEXEC, static_cast<int>(first_descriptor_)));
  if (socket.get() < 0) return std::nullopt;
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, most_unsent_bytes);
  return Accepted{std::move(socket), peer.numeric().ip().value_or(IpAddress())};
}

}  // namespace tandem::dedicated
