#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <tandem/address.hpp>

#include "websocket/networks.hpp"

namespace tandem::dedicated {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// Accepts TCP connections for a game: they never block, send at once, and take little that they cannot send.
///
/// Their descriptors lie above a range that is kept for the rest of the process. So a crowd cannot leave the store or
/// the admin port without one, or with one that select() cannot watch.
class TcpListener {
 public:
  struct Accepted {
    Descriptor socket;
    IpAddress peer;
  };

  /// Raises the process's limit on descriptors to fit `wanted` connections, as far as the system lets it. Sets the
  /// address's port to the one that was bound.
  static Result<TcpListener> open(Address& address, std::size_t wanted);

  /// How many connections there are descriptors for.
  std::size_t capacity() const { return capacity_; }
  /// Nothing if nobody is waiting. A connection beyond the capacity is closed, and gives nothing too.
  std::optional<Accepted> accept() const;

 private:
  TcpListener(Descriptor socket, std::size_t wanted);

  Descriptor socket_;
  std::size_t first_descriptor_;
  std::size_t capacity_;
};

}  // namespace tandem::dedicated
