#pragma once

#include <optional>

#include <tandem/client.hpp>

#include "motion/input_history.hpp"

namespace tandem::motion {

/// Sends a client's inputs, in the layout of the server's build. Use it only while the client exists.
class InputSender {
 public:
  InputSender(Client& client, const detail::RawControls& controls) : client_(client.handle()), controls_(controls) {}

  /// Call it after each poll: each session may be with another build, and a server's schema can gain the controls at
  /// any time. It disconnects from a server whose layout cannot be translated to.
  void learn_layout();
  /// Sends what the server lacks, if there is a new input or nothing has been sent for two ticks.
  void send(InputHistory& inputs, EntityId steered, bool has_new);

 private:
  Handle<Client> client_;
  const detail::RawControls& controls_;
  std::uint64_t session_ = 0;
  bool has_server_layout_ = false;  // In this session.
  std::optional<InputTranslator> translator_;
  double sent_at_ = 0;
};

}  // namespace tandem::motion
