#pragma once

#if defined(_WIN32) && !defined(NOMINMAX)
#define NOMINMAX  // ENet includes winsock2.h.
#endif
#include <enet/enet.h>

#include <optional>
#include <string>

namespace tandem::transport {

/// Holds the system's sockets open for use. Windows counts the users; elsewhere it is nothing.
class EnetUser {
 public:
  EnetUser() : started_(enet_initialize() == 0) {}
  EnetUser(const EnetUser&) = delete;
  EnetUser& operator=(const EnetUser&) = delete;
  ~EnetUser() {
    if (started_) enet_deinitialize();
  }

 private:
  bool started_;
};

inline bool same_address(const ENetAddress& a, const ENetAddress& b) { return a.host == b.host && a.port == b.port; }

/// May block for as long as DNS takes.
inline std::optional<ENetAddress> resolve(const std::string& host, enet_uint16 port) {
  const EnetUser sockets;
  ENetAddress address{.port = port};
  if (enet_address_set_host(&address, host.c_str()) != 0) return std::nullopt;
  return address;
}

}  // namespace tandem::transport
