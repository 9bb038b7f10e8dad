// A real Client, whose server follows a script. The client may leave, but must stay sound and within its limits.

#include <set>

#include "endpoint/protocol.hpp"
#include "fuzz/scene.hpp"
#include "fuzz/script.hpp"
#include "transport/reasons.hpp"

namespace tandem::fuzz {
namespace {

using namespace std::chrono_literals;

class Trial final : transport::Listener {
 public:
  explicit Trial(bool adopts) : client_(adopts ? Client(options_) : Client(game_.schema, options_)) {
    EntityManager& mirror = client_.entities();
    mirror.on_created([this](Entity& entity) { expect(known_.insert(entity.id()).second, "it is created once"); });
    mirror.on_destroyed([this](Entity& entity, Removal) { expect(known_.erase(entity.id()) == 1, "it was created"); });
    client_.on_disconnected([this](const Reason&) { ++endings_; });
    if (!adopts) observe(mirror);
    if (!adopts) prediction_.emplace(client_, game_.controls);
    client_.messages().on(game_.news, [](const Row&) {});
    client_.messages().on(game_.growth, [](const Tree&) {});
    client_.connect(address);
    await_client();
    // The seeds hold replies, which must answer something.
    for (int i = 0; i < questions; ++i)
      client_.messages().ask(game_.plant, grown_tree(i), {}, [this](const Result<Tree>&) { ++answers_; });
  }

  void play(const Step& step) {
    if (step.move == Move::lose_link) {
      close(transport::timed_out(1s));
    } else if (step.move == Move::close) {
      close(transport::decode_reason(endpoint::as_bytes(step.bytes)));
    } else {
      send(*server_, peer_, step);
      if (step.move != Move::send) tick(duration_of(step));
    }
  }

  bool is_over() const { return client_.state() == ClientState::disconnected; }

  void finish() {
    tick(1ms);
    const EntityManager& mirror = client_.entities();
    expect(endings_ == (is_over() ? 1 : 0), "the game hears of the end once");
    expect(is_over() ? answers_ == questions : answers_ <= questions, "each question is answered once");
    expect(mirror.size() == known_.size(), "the game has heard of every entity");
    expect(mirror.size() <= options_.max_entities, "max_entities holds");
    expect(client_.schema().property_count() <= options_.max_properties, "max_properties holds");
    for (const Entity& entity : mirror) {
      for (const auto& [name, value] : entity.properties())
        expect(value.kind() == client_.schema().find(name)->kind, "a value is of its property's kind");
    }
  }

 private:
  static constexpr int questions = 32;

  // An observed property is written by another path, and typed callbacks trust the kinds of what they are given.
  void observe(EntityManager& mirror) const {
    mirror.on_changed(game_.yaw, [](Entity&, float) {});
    mirror.on_changed(game_.name, [](Entity&, const std::string&) {});
    mirror.on_changed(Group{game_.aim, game_.lit}, [](Entity&, std::tuple<Vec2, bool>) {});
    mirror.on_element_added(game_.path, [](Entity&, std::size_t, float) {});
    mirror.on_element_removed(game_.bag, [](Entity&, int, const std::string&) {});
    mirror.on_changed(game_.garden, [](Entity&, const Tree&) {});
    mirror.on_element_added(game_.basket, [](Entity&, std::size_t, const Fruit&) {});
    mirror.on_target_left(game_.target, [](Entity&, EntityId) {});
  }

  void tick(transport::Time duration) {
    network_.advance(duration);
    client_.poll();
    if (prediction_) prediction_->update({{1, 0}, true});
    server_->poll(*this);
  }

  void await_client() {
    for (int i = 0; i < 3; ++i) tick(300ms);
  }

  void close(const Reason& reason) {
    server_->close(peer_, reason);
    await_client();
  }

  void on_opened(transport::Peer peer) override { peer_ = peer; }
  void on_datagram(transport::Peer /*peer*/, transport::Bytes /*bytes*/) override {}
  void on_closed(transport::Peer /*peer*/, const Reason& /*reason*/) override {}

  Game game_;
  MemoryNetwork network_;
  std::unique_ptr<transport::Connections> server_ =
      *transport::listen(address, {.network = &network_, .logger = Logger(discard), .key = server_key()});
  transport::Peer peer_ = 0;
  ClientOptions options_{.network = &network_,
                         .log = discard,
                         .max_entities = 100,
                         .max_properties = 40,
                         .max_entity_bytes = 1 << 20,
                         .max_message_bytes = 1 << 20};
  std::set<EntityId> known_;
  int endings_ = 0;
  int answers_ = 0;
  Client client_;
  std::optional<Prediction<Pad>> prediction_;
};

}  // namespace
}  // namespace tandem::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tandem::fuzz;
  const Script script = Script::read(text_of(data, size));
  Trial trial(script.variant % 2 != 0);
  for (const Step& step : script.steps) {
    if (!trial.is_over()) trial.play(step);
  }
  trial.finish();
  return 0;
}
