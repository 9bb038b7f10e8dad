#pragma once

// What the program prints at its end, as text or as JSON.

#include <map>

#include <tandem/recording.hpp>

#include "session.hpp"

namespace demo {

/// Each failure message, with the number of clients that had it.
using Failures = std::map<std::string, int>;

void report(const Sessions& sessions, const Failures& failures, Clock::duration run, bool as_json);
void report(const tandem::Replay& replay, const tandem::Status& failure, bool as_json);

}  // namespace demo
