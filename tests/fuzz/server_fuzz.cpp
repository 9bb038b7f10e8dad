// A real Server with two clients. One follows a script; the other is honest, and must notice nothing.

#include "endpoint/protocol.hpp"
#include "fuzz/scene.hpp"
#include "fuzz/script.hpp"
#include "support/reference.hpp"
#include "transport/reasons.hpp"

namespace tandem::fuzz {
namespace {

using namespace std::chrono_literals;

class Trial final : transport::Listener {
 public:
  explicit Trial(unsigned variant) : scene_(variant) {
    scene_.server.on_connected([this](ClientId id) { expect(present_.insert(id).second, "a client joins once"); });
    scene_.server.on_disconnected([this](ClientId id, const Reason&) { expect(present_.erase(id) == 1, "it joined"); });
    honest_.connect(address);
    dial();
    scene_.server.poll();
    honest_.poll();  // It greets first, and so is client 1.
    rogue_->poll(*this);
  }

  void play(const Step& step) {
    if (step.move == Move::lose_link) {
      redial(transport::timed_out(1s));
      // No script can guess the session's secret.
      const endpoint::Hello hello{welcome_.client, endpoint::prove(welcome_.token, server_key().public_key())};
      send(*rogue_, 0, {.bytes = hello.write()});
    } else if (step.move == Move::close) {
      redial(transport::decode_reason(endpoint::as_bytes(step.bytes)));
    } else {
      send(*rogue_, 0, step);
      if (step.move == Move::send) return;
      scene_.change_world();
      tick(duration_of(step));
    }
  }

  void finish() {
    tick(33ms);  // A last greeting changes an owner.
    reference::Rules rules;
    rules.clients[ClientId(1)];
    const reference::View due = rules.view_of(ClientId(1), scene_.server.entities(), scene_.position);
    for (int ticks = 0; reference::picture_of(honest_.entities()) != due; ++ticks) {
      expect(ticks < 10, "the honest client's mirror is right");
      tick(33ms);
    }
    expect(honest_.state() == ClientState::connected, "the honest client stays");
    expect(honest_.stats().desyncs == 0 && honest_.stats().resumes == 0, "the honest client is not disturbed");
  }

 private:
  void dial() { rogue_ = *transport::connect(address, {.network = &scene_.network}); }

  void redial(const Reason& reason) {
    rogue_->close(0, reason);
    dial();
    scene_.server.poll();
    rogue_->poll(*this);
  }

  void tick(transport::Time duration) {
    scene_.tick(duration);
    honest_.poll();
    rogue_->poll(*this);
  }

  void on_opened(transport::Peer /*peer*/) override {}
  void on_datagram(transport::Peer /*peer*/, transport::Bytes bytes) override {
    if (endpoint::is_greeting(endpoint::as_text(bytes))) welcome_ = endpoint::Welcome::read(endpoint::as_text(bytes));
  }
  void on_closed(transport::Peer /*peer*/, const Reason& /*reason*/) override {}

  std::set<ClientId> present_;
  Scene scene_;
  Client honest_{scene_.schema, {.network = &scene_.network, .log = discard}};
  std::unique_ptr<transport::Connections> rogue_;
  endpoint::Welcome welcome_;
};

}  // namespace
}  // namespace tandem::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tandem::fuzz;
  constexpr std::size_t most_steps = 64;  // Ticks are dear, and long scripts would crowd out new ones.
  const Script script = Script::read(text_of(data, size));
  Trial trial(script.variant);
  for (const Step& step : std::span(script.steps).first(std::min(script.steps.size(), most_steps))) trial.play(step);
  trial.finish();
  return 0;
}
