// The server of sdk/bindings/web/test/bench.ts. It does to a herd of entities what it is told.

#include <ctime>
#include <optional>

#include <tandem/dedicated.hpp>
#include <tandem/motion.hpp>
#include <tandem/server.hpp>

namespace {

using namespace tandem;

class Herd final : public dedicated::Game {
 public:
  Schema schema() const override { return schema_; }

  Result<void> start(Server& server) override {
    ServerMessages& messages = server.messages();
    messages.on(Command<int>{"create"}, [&](const Request&, int count) {
      for (int i = 0; i < count; ++i) herd_.push_back(&create_ball(server));
    });
    messages.on(Command<int>{"move"}, [&](const Request&, int ticks) { moves_left_ = ticks; });
    messages.on(Command<>{"hit"}, [&](const Request&, const Row&) {
      for (const Entity* ball : herd_) server.messages().send(To::viewers_of(ball->id()), Event<int>{"hit"}, 1);
    });
    messages.on(Command<>{"destroy"}, [&](const Request&, const Row&) {
      for (const Entity* ball : std::exchange(herd_, {})) server.entities().destroy(ball->id());
    });
    messages.on(Command<>{"steer"}, [&](const Request& request, const Row&) {
      player_ = &create_ball(server);
      inputs_.emplace(server, controls_).give(*player_, request.sender);
      simulator_.emplace(server, simulation_);
    });
    messages.on(Command<int, int>{"price"}, [](const Request&, int) { return 1; });
    messages.on(Command<>{"clock"}, [&](const Request&, const Row&) {
      return Row{{"cpuMs", 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC},
                 {"tick", static_cast<double>(server.current_tick())}};
    });
    return {};
  }

  void update(Server& /*server*/, double /*seconds*/) override {
    if (player_ != nullptr) {
      inputs_->apply();
      simulator_->step();
    }
    if (moves_left_ == 0) return;
    --moves_left_;
    if (player_ != nullptr) {
      player_->set(position_, {static_cast<float>(moves_left_ % 100), 0, 0});  // Which no client can predict.
    } else {
      for (Entity* ball : herd_) ball->set(position_, {ball->get(position_).x + 1, 0, 0});
    }
  }

 private:
  Entity& create_ball(Server& server) const {
    Entity& ball = server.entities().create("ball");
    ball.set(position_, Vec3{});
    return ball;
  }
  void fire(Entity& player, int sparks, Step& step) const {
    if (sparks == 0 || player.get(has_fired_)) return;
    player.set(has_fired_, true);
    for (int i = 0; i < sparks; ++i) step.attach(step.spawn("spark", player), player.id());
  }
  void roll(Step& step) const {
    for (Entity* ball : step.entities()) ball->set(position_, {0, ball->get(position_).y + 1, 0});
  }

  Schema schema_;
  Key<Vec3> position_ = schema_.add<Vec3>("position", {.precision = 0.01});
  Key<bool> has_fired_ = schema_.add<bool>("has_fired");
  Key<EntityId> parent_ = schema_.allow_attachment(position_);
  Controls<int> controls_{schema_, "fire",
                          [this](Entity& player, int sparks, Step& step) { fire(player, sparks, step); }};
  Simulation simulation_{schema_, {"ball"}, [this](Step& step) { roll(step); }, controls_};
  std::optional<Inputs<int>> inputs_;
  std::optional<Simulator> simulator_;
  Entity* player_ = nullptr;
  std::vector<Entity*> herd_;
  int moves_left_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return dedicated::run<Herd>(argc, argv); }
