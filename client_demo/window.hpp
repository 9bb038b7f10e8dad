#pragma once

// Each of these runs until its window is closed or `step` gives false. They fail only if there can be no window.

#include <functional>

#include <tandem/recording.hpp>

#include "session.hpp"

namespace demo {

/// `step` polls the sessions, once a frame.
tandem::Status show_session(Session& session, const Options& options, const std::function<bool()>& step);
/// `failure` gets the first failure of the replay.
tandem::Status show_replay(tandem::Replay& replay, const Options& options, const std::function<bool()>& step,
                           tandem::Status& failure);

}  // namespace demo
