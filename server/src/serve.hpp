#pragma once

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {

/// Runs the game until its ticks are over or a signal arrives, then lets the clients catch up and closes.
Result<void> serve(const Config& config, const GameMaker& make_game);

}  // namespace tandem::dedicated
