// A server with a property of each type, commands that do as they are told, and a small Simulation.

#include <optional>

#include <tandem/dedicated.hpp>
#include <tandem/prediction.hpp>
#include <tandem/server.hpp>
#include <tandem/simulation.hpp>

namespace {

using namespace tandem;

struct Push {
  float force = 0;
  Click throws;

  void serialize(auto& fields) { fields(force, throws); }
};

/// A cart moves by its push and throws balls, which roll a metre in each tick.
class Yard final : public dedicated::Game {
 public:
  Yard() {
    add<bool>("bool").add<std::int8_t>("int8").add<std::uint16_t>("uint16").add<std::int32_t>("int32");
    add<std::uint32_t>("uint32").add<std::int64_t>("int64").add<std::uint64_t>("uint64").add<float>("float");
    add<double>("double").add<Vec2>("vec2").add<Vec3>("vec3").add<DVec3>("dvec3").add<Quat>("quat");
    add<EntityId>("entity").add<std::string>("string").add<Bytes>("bytes").add<List<std::string>>("list<string>");
    add<Map<std::uint8_t, Vec2>>("map<uint8, vec2>");
    schema_.add<std::string>("motto", {.owner_writes = true});
  }

  Schema schema() const override { return schema_; }

  Result<void> start(Server& server) override {
    inputs_.emplace(server, controls_);
    simulator_.emplace(server, simulation_);
    const auto on = [&](const char* name, auto handler) { server.messages().on(Command<>{name}, handler); };
    on("echo", [](const Request&, const Row& row) { return row; });
    on("create", [&](const Request& request, const Row& row) -> Result<Row> {
      const Result<Entity*> made = server.entities().create("thing", row);
      if (!made) return made.error();
      (*made)->set_owner(request.sender);
      return Row{{"id", (*made)->id()}};
    });
    on("fill", [](const Request& request, const Row& row) { return request.target->fill(row); });
    on("disown", [](const Request& request, const Row&) { request.target->set_owner({}); });
    on("destroy", [&](const Request& request, const Row&) { server.entities().destroy(request.target->id()); });
    on("shout", [&](const Request& request, const Row& row) {
      server.messages().send(To::viewers_of(request.target->id()), Event<>{"shouted"}, row);
    });
    on("drive", [&](const Request& request, const Row&) {
      return inputs_->give(server.entities().create("cart"), request.sender);
    });
    on("kick", [&](const Request& request, const Row&) {
      server.disconnect(request.sender, {ReasonCode::kicked, "as asked"});
    });
    return {};
  }

  void update(Server& /*server*/, double /*seconds*/) override {
    inputs_->apply();
    simulator_->step();
  }

 private:
  template <class T>
  Yard& add(std::string_view name) {
    schema_.add<T>(name);
    return *this;
  }

  void drive(Entity& cart, const Push& push, Step& step) const {
    cart.set(x_, cart.get(x_) + push.force);
    if (push.throws) step.spawn("ball", cart).set(x_, cart.get(x_));
  }

  void roll(Step& step) const {
    for (Entity* entity : step.entities()) {
      if (entity->is_a("ball")) entity->set(x_, entity->get(x_) + 1);
    }
  }

  Schema schema_;
  Key<float> x_ = schema_.add<float>("x");
  Controls<Push> controls_{schema_, "cart",
                           [this](Entity& cart, const Push& push, Step& step) { drive(cart, push, step); }};
  Simulation simulation_{schema_, {"cart", "ball"}, [this](Step& step) { roll(step); }, controls_};
  std::optional<Inputs<Push>> inputs_;
  std::optional<Simulator> simulator_;
};

}  // namespace

int main(int argc, char** argv) { return dedicated::run<Yard>(argc, argv); }
