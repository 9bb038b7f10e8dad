#pragma once

#include <thread>

#include "endpoint/linger.hpp"

namespace tandem::endpoint {

/// A connection that the client has left, and that has yet to deliver its last commands or its reason.
class ClosingConnection final : transport::Listener {
 public:
  ClosingConnection(std::unique_ptr<transport::Connections> connection, std::optional<Linger> linger,
                    std::string address)
      : connection_(std::move(connection)), linger_(std::move(linger)), address_(std::move(address)) {}
  ClosingConnection(const ClosingConnection&) = delete;
  ClosingConnection& operator=(const ClosingConnection&) = delete;
  ~ClosingConnection() override {
    if (linger_) linger_->close(*connection_, 0);
    connection_->flush();
  }

  bool is_done() const { return !linger_ && !connection_->closing(); }
  bool has_commands_for(std::string_view address) const { return linger_ && address_ == address; }

  void update() {
    connection_->poll(*this);
    if (linger_ && linger_->update(*connection_, 0)) linger_.reset();
    connection_->flush();
  }

  /// Only for a few round trips, since the server may be gone.
  void wait_for_commands() {
    using namespace std::chrono_literals;
    const Time until = connection_->now() + (linger_ ? std::min<Time>(100ms + 4 * linger_->round_trip(), 1s) : 0s);
    for (; linger_ && linger_->is_worth_waiting_for(*connection_, 0) && connection_->now() < until; update())
      std::this_thread::sleep_for(2ms);
  }

 private:
  void on_opened(transport::Peer peer) override { connection_->close(peer, transport::client_left()); }
  void on_datagram(transport::Peer /*peer*/, transport::Bytes bytes) override {
    if (linger_) linger_->receive(as_text(bytes), connection_->now());
  }
  void on_closed(transport::Peer /*peer*/, const Reason& /*reason*/) override { linger_.reset(); }

  std::unique_ptr<transport::Connections> connection_;
  std::optional<Linger> linger_;
  std::string address_;
};

}  // namespace tandem::endpoint
