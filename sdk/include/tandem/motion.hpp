#pragma once

// What makes a mirror playable. Each piece is opt-in, and belongs to the thread of its Client or Server. That
// may be moved while the piece is in use. Once it is destroyed, the piece does nothing.

#include <tandem/interpolation.hpp>
#include <tandem/lag_compensation.hpp>
#include <tandem/prediction.hpp>
#include <tandem/server_clock.hpp>
#include <tandem/simulation.hpp>
