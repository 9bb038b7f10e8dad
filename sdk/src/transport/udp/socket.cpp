#include "transport/udp/socket.hpp"

#ifdef _WIN32
#include <mswsock.h>
#include <ws2tcpip.h>
#else
#include <fcntl.h>
#include <netdb.h>
#include <sys/uio.h>
#endif

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <string>
#include <system_error>

namespace tandem::transport {
namespace {

/// A SocketAddress as the system has it.
union SystemAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

IpAddress ip_from(const in_addr& address) {
  IpAddress ip = IpAddress::any_ipv4();
  std::memcpy(&ip.bytes[12], &address, sizeof address);
  return ip;
}

IpAddress ip_from(const in6_addr& address) {
  IpAddress ip;
  std::memcpy(ip.bytes.data(), &address, sizeof address);
  return ip;
}

void store_ip(const IpAddress& ip, in_addr& address) { std::memcpy(&address, &ip.bytes[12], sizeof address); }
void store_ip(const IpAddress& ip, in6_addr& address) { std::memcpy(&address, ip.bytes.data(), sizeof address); }

SocketAddress from_system(const SystemAddress& address) {
  if (address.any.sa_family == AF_INET) return {ip_from(address.v4.sin_addr), ntohs(address.v4.sin_port)};
  return {ip_from(address.v6.sin6_addr), ntohs(address.v6.sin6_port), address.v6.sin6_scope_id};
}

/// Gives the size. An IPv6 socket takes an IPv4 address in its mapped form.
socklen_t to_system(const SocketAddress& from, bool as_ipv6, SystemAddress& address) {
  if (as_ipv6 || !from.ip.is_ipv4()) {
    address.v6 = {};
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(from.port);
    address.v6.sin6_scope_id = from.zone;
    store_ip(from.ip, address.v6.sin6_addr);
    return sizeof address.v6;
  }
  address.v4 = {};
  address.v4.sin_family = AF_INET;
  address.v4.sin_port = htons(from.port);
  store_ip(from.ip, address.v4.sin_addr);
  return sizeof address.v4;
}

void set_socket_option(ENetSocket socket, int level, int option, int value) {
  setsockopt(socket, level, option, reinterpret_cast<const char*>(&value), sizeof value);
}

// Each system has the same names below. A SystemMessage is one datagram, with its address and its control messages.
using ControlBuffer = std::array<std::uint64_t, 16>;

#ifdef _WIN32

using ControlMessage = WSACMSGHDR;
constexpr int receive_ipv6_pktinfo = IPV6_PKTINFO;
constexpr auto ipv4_source = &in_pktinfo::ipi_addr;

std::string last_socket_error() {
  const int error = WSAGetLastError();
  return error == WSAEADDRINUSE ? "Address already in use" : std::system_category().message(error);
}

bool would_block() { return WSAGetLastError() == WSAEWOULDBLOCK; }

ENetSocket open_socket(int family) {
  return WSASocketW(family, SOCK_DGRAM, 0, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
}

struct SystemMessage {
  SystemMessage(void* bytes, std::size_t size) : data{static_cast<ULONG>(size), static_cast<char*>(bytes)} {}

  void set_sizes(socklen_t address_size, std::size_t control_size) {
    const WSABUF controls{static_cast<ULONG>(control_size), reinterpret_cast<char*>(control.data())};
    header = {&address.any, address_size, &data, 1, control_size != 0 ? controls : WSABUF{}, 0};
  }
  ControlMessage* first_control() { return WSA_CMSG_FIRSTHDR(&header); }
  ControlMessage* next_control(ControlMessage* previous) { return WSA_CMSG_NXTHDR(&header, previous); }
  static void* data_of(ControlMessage* message) { return WSA_CMSG_DATA(message); }
  static std::size_t control_length(std::size_t size) { return WSA_CMSG_LEN(size); }
  static std::size_t control_space(std::size_t size) { return WSA_CMSG_SPACE(size); }

  std::ptrdiff_t receive(ENetSocket socket) {
    static const LPFN_WSARECVMSG receive_message = [socket] {
      GUID name = WSAID_WSARECVMSG;
      LPFN_WSARECVMSG function = nullptr;
      DWORD size = 0;
      WSAIoctl(socket, SIO_GET_EXTENSION_FUNCTION_POINTER, &name, sizeof name, &function, sizeof function, &size,
               nullptr, nullptr);
      return function;
    }();
    DWORD size = 0;
    if (!receive_message || receive_message(socket, &header, &size, nullptr, nullptr) != 0) return -1;
    return static_cast<std::ptrdiff_t>(size);
  }
  void send(ENetSocket socket) {
    DWORD size = 0;
    WSASendMsg(socket, &header, 0, &size, nullptr, nullptr);
  }

  WSABUF data;
  SystemAddress address{};
  ControlBuffer control{};
  WSAMSG header{};
};

#else

using ControlMessage = cmsghdr;
constexpr int receive_ipv6_pktinfo = IPV6_RECVPKTINFO;
constexpr auto ipv4_source = &in_pktinfo::ipi_spec_dst;

std::string last_socket_error() { return std::generic_category().message(errno); }

bool would_block() { return errno == EWOULDBLOCK; }

ENetSocket open_socket(int family) {
#ifdef SOCK_CLOEXEC
  return ::socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
#else
  const ENetSocket socket = ::socket(family, SOCK_DGRAM, 0);
  if (socket != ENET_SOCKET_NULL) keep_from_child_processes(socket);
  return socket;
#endif
}

struct SystemMessage {
  SystemMessage(void* bytes, std::size_t size) : data{bytes, size} {}

  void set_sizes(socklen_t address_size, std::size_t control_size) {
    header.msg_name = &address;
    header.msg_namelen = address_size;
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control_size != 0 ? control.data() : nullptr;
    header.msg_controllen = static_cast<socklen_t>(control_size);
  }
  ControlMessage* first_control() const { return CMSG_FIRSTHDR(&header); }
  ControlMessage* next_control(ControlMessage* previous) { return CMSG_NXTHDR(&header, previous); }
  static void* data_of(ControlMessage* message) { return CMSG_DATA(message); }
  static std::size_t control_length(std::size_t size) { return CMSG_LEN(size); }
  static std::size_t control_space(std::size_t size) { return CMSG_SPACE(size); }

  std::ptrdiff_t receive(ENetSocket socket) {
    const std::ptrdiff_t size = recvmsg(socket, &header, 0);
    return size > 0 && (header.msg_flags & MSG_TRUNC) != 0 ? 0 : size;
  }
  void send(ENetSocket socket) const { sendmsg(socket, &header, 0); }

  iovec data;
  SystemAddress address{};
  ControlBuffer control{};
  msghdr header{};
};

#endif

template <class Info>
Info read_control(ControlMessage* control) {
  Info info;
  std::memcpy(&info, SystemMessage::data_of(control), sizeof info);
  return info;
}

template <class Info>
void write_control(SystemMessage& message, socklen_t address_size, int level, int type, const Info& info) {
  message.set_sizes(address_size, SystemMessage::control_space(sizeof info));
  ControlMessage* const control = message.first_control();
  control->cmsg_level = level;
  control->cmsg_type = type;
  control->cmsg_len = static_cast<socklen_t>(SystemMessage::control_length(sizeof info));
  std::memcpy(SystemMessage::data_of(control), &info, sizeof info);
}

IpAddress destination_of(SystemMessage& message) {
  for (ControlMessage* control = message.first_control(); control; control = message.next_control(control)) {
    if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO)
      return ip_from(read_control<in_pktinfo>(control).ipi_addr);
    if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO)
      return ip_from(read_control<in6_pktinfo>(control).ipi6_addr);
  }
  return {};
}

}  // namespace

// Even a numeric address goes to the system, which on Apple's IPv6-only networks makes an IPv6 one of it.
std::vector<SocketAddress> resolve(const Address& address) {
  const EnetUser sockets;
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(address.host.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list(first, freeaddrinfo);

  std::vector<SocketAddress> found;
  for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
    if (entry->ai_family != AF_INET && entry->ai_family != AF_INET6) continue;
    SystemAddress system{};
    std::memcpy(&system, entry->ai_addr, std::min<std::size_t>(entry->ai_addrlen, sizeof system));
    SocketAddress each = from_system(system);
    each.port = address.port;
    if (std::ranges::find(found, each) == found.end()) found.push_back(each);
  }
  return found;
}

void keep_from_child_processes(ENetSocket socket) {
#ifdef _WIN32
  SetHandleInformation(reinterpret_cast<HANDLE>(socket), HANDLE_FLAG_INHERIT, 0);
#else
  fcntl(socket, F_SETFD, FD_CLOEXEC);
#endif
}

UdpSocket::~UdpSocket() { enet_socket_destroy(socket_); }

Status UdpSocket::bind(SocketAddress address) {
  is_ipv6_ = !address.ip.is_ipv4();
  socket_ = open_socket(is_ipv6_ ? AF_INET6 : AF_INET);
  if (socket_ == ENET_SOCKET_NULL && address.ip == IpAddress()) return bind({IpAddress::any_ipv4(), address.port});
  if (socket_ == ENET_SOCKET_NULL) return Error{ErrorCode::io, last_socket_error()};

  if (is_ipv6_) set_socket_option(socket_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  enet_socket_set_option(socket_, ENET_SOCKOPT_NONBLOCK, 1);
  enet_socket_set_option(socket_, ENET_SOCKOPT_RCVBUF, wanted_buffer_size);
  enet_socket_set_option(socket_, ENET_SOCKOPT_SNDBUF, wanted_buffer_size);
  SystemAddress system;
  const socklen_t size = to_system(address, is_ipv6_, system);
  if (::bind(socket_, &system.any, size) != 0) return Error{ErrorCode::io, last_socket_error()};
  return {};
}

// For IPv4 on an IPv6 socket, Windows needs the first option and macOS the second.
void UdpSocket::track_local_addresses() const {
  set_socket_option(socket_, IPPROTO_IP, IP_PKTINFO, 1);
  if (is_ipv6_) set_socket_option(socket_, IPPROTO_IPV6, receive_ipv6_pktinfo, 1);
}

std::uint16_t UdpSocket::port() const {
  SystemAddress address{};
  socklen_t size = sizeof address;
  getsockname(socket_, &address.any, &size);
  return from_system(address).port;
}

int UdpSocket::buffer_size() const {
  int size = 0;
  socklen_t length = sizeof size;
  getsockopt(socket_, SOL_SOCKET, SO_RCVBUF, reinterpret_cast<char*>(&size), &length);
  return size;
}

std::optional<UdpSocket::Arrival> UdpSocket::receive(std::span<std::uint8_t> buffer) const {
  SystemMessage message(buffer.data(), buffer.size());
  message.set_sizes(sizeof message.address, sizeof message.control);
  const std::ptrdiff_t size = message.receive(socket_);
  if (size < 0) return would_block() ? std::nullopt : std::optional(Arrival{});
  const Path path{from_system(message.address), destination_of(message)};
  return Arrival{path, path.remote.port == 0 ? 0 : static_cast<std::size_t>(size)};
}

void UdpSocket::send(const Path& path, Bytes bytes) const {
  SystemMessage message(const_cast<std::uint8_t*>(bytes.data()), bytes.size());
  const socklen_t address_size = to_system(path.remote, is_ipv6_, message.address);
  if (path.local.is_unspecified()) {
    message.set_sizes(address_size, 0);
  } else if (path.local.is_ipv4()) {
    in_pktinfo info{};
    store_ip(path.local, info.*ipv4_source);
    write_control(message, address_size, IPPROTO_IP, IP_PKTINFO, info);
  } else {
    in6_pktinfo info{};
    store_ip(path.local, info.ipi6_addr);
    info.ipi6_ifindex = path.remote.zone;
    write_control(message, address_size, IPPROTO_IPV6, IPV6_PKTINFO, info);
  }
  message.send(socket_);
}

}  // namespace tandem::transport
