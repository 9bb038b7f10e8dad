#include "window.hpp"

namespace demo {
namespace {

tandem::Error built_without_window() {
  return {tandem::ErrorCode::invalid_state, "it was built without SDL2 and Dear ImGui"};
}

}  // namespace

tandem::Status show_session(Session& /*session*/, const Options& /*options*/, const std::function<bool()>& /*step*/) {
  return built_without_window();
}

tandem::Status show_replay(tandem::Replay& /*replay*/, const Options& /*options*/,
                           const std::function<bool()>& /*step*/, tandem::Status& /*failure*/) {
  return built_without_window();
}

}  // namespace demo
