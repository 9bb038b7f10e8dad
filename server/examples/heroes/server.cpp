// A predicted game on the dedicated server, in which each user keeps one hero:
//   example-heroes --store heroes.db --key server.key --ticket-key ticket.key.pub

#include <algorithm>

#include <tandem/dedicated.hpp>
#include <tandem/motion.hpp>

namespace {

// The clients have this too.
struct Shared {
  tandem::Schema schema;
  tandem::Key<float> x = schema.add<float>("x", {.precision = 0.001});
  tandem::Key<float> pace = schema.add<float>("pace", {.precision = 0.001, .transient = true});

  tandem::Controls<float> controls{schema, "hero", std::bind_front(&Shared::steer, this)};
  tandem::Simulation simulation{schema, {"hero"}, std::bind_front(&Shared::move, this), controls};

  void steer(tandem::Entity& hero, float stick, double /*seconds*/) const {
    hero.set(pace, 5 * std::clamp(stick, -1.0F, 1.0F));
  }

  void move(tandem::Step& step) const {
    for (tandem::Entity* hero : step.entities())
      hero->set(x, hero->get(x) + hero->get(pace) * static_cast<float>(step.seconds()));
  }
};

class Heroes final : public tandem::dedicated::Game {
 public:
  tandem::Schema schema() const override { return shared_.schema; }

  tandem::Result<void> start(tandem::Server& server) override {
    if (store() == nullptr) return tandem::Error{tandem::ErrorCode::invalid_argument, "this game needs --store"};
    inputs_.emplace(server, shared_.controls);
    simulator_.emplace(server, shared_.simulation);
    store()->on_joined([this, &server](tandem::ClientId client, const std::vector<tandem::EntityId>& own) {
      inputs_->give(own.empty() ? server.entities().create("hero") : *server.entities().find(own.front()), client);
    });
    return {};
  }

  void update(tandem::Server& /*server*/, double /*seconds*/) override {
    inputs_->apply();
    simulator_->step();
  }

 private:
  Shared shared_;
  std::optional<tandem::Inputs<float>> inputs_;
  std::optional<tandem::Simulator> simulator_;
};

}  // namespace

int main(int argc, char** argv) { return tandem::dedicated::run<Heroes>(argc, argv); }
