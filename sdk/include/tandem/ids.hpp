#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace tandem {

/// A number that names one thing and mixes with no other kind of ID. Zero is none.
template <class Tag, class Number>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(Number value) : value_(value) {}

  constexpr Number value() const { return value_; }
  constexpr explicit operator bool() const { return value_ != 0; }
  friend constexpr auto operator<=>(Id, Id) = default;

 private:
  Number value_ = 0;
};

/// Means one entity on every machine, and is never reused.
using EntityId = Id<struct EntityTag, std::uint64_t>;
/// One client's session on a server. It survives a resume and is never reused.
using ClientId = Id<struct ClientTag, std::uint32_t>;
/// A player's account, as named by a ticket. It outlasts sessions.
using UserId = Id<struct UserTag, std::uint64_t>;
/// A group of clients, such as a match, a dungeon or a team. The game picks the numbers.
using RoomId = Id<struct RoomTag, std::uint64_t>;

/// Counts calls of Server::tick(); the first is 1.
using Tick = std::uint64_t;

}  // namespace tandem

template <class Tag, class Number>
struct std::hash<tandem::Id<Tag, Number>> {
  std::size_t operator()(tandem::Id<Tag, Number> id) const noexcept { return std::hash<Number>{}(id.value()); }
};
