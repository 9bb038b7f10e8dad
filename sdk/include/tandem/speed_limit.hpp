#pragma once

#include <functional>

#include <tandem/server.hpp>

namespace tandem {

struct SpeedLimit {
  double speed = 0;  ///< Units a second of real time, along all axes together. A twentieth more passes, for rounding.
  /// Writes that a bad link has held up arrive all at once, so distance that was not used is kept for this long. It is
  /// also the most that a cheat can save up for one jump. The default is that of ServerOptions::timeout.
  double catch_up_seconds = 10;
};

/// A check for ServerMessages::check_writes that refuses to let an owner move a Vec2, Vec3 or DVec3 property faster
/// than the limit. What the server itself moves does not count. Each write that passes uses up distance, so a check
/// of the game's own should call this one last.
std::function<bool(const Entity&, const Property&)> speed_check(Server& server, PropertyId position, SpeedLimit limit);

}  // namespace tandem
