#include <algorithm>

#include <tandem/simulation.hpp>

#include "motion/input_format.hpp"
#include "motion/own_properties.hpp"

namespace tandem {
namespace {

class StatelessEngine final : public PhysicsEngine {
 public:
  explicit StatelessEngine(std::function<void(Step&)> run) : run_(std::move(run)) {}
  void step(Step& step) override {
    if (run_) run_(step);
  }
  void restore(Step& /*step*/) override {}

 private:
  std::function<void(Step&)> run_;
};

// A property for each field, and not one for all, so that a moving aim travels as a delta.
void declare_last_input(Schema& schema, detail::RawControls& controls) {
  const motion::InputFormat format(controls.layout);
  controls.last_input.clear();
  for (const motion::InputFormat::Field& field : format.fields()) {
    const std::string name = controls.command.name + ".input" + field.path;
    const PropertyInfo* adopted = schema.find(name);
    const Result<PropertyId> id = adopted != nullptr && adopted->kind == field.kind
                                      ? adopted->id
                                      : schema.add(name, {field.kind}, {.transient = true});
    // Only the typed call latches its failure.
    controls.last_input.push_back(id ? *id : PropertyId(schema.add<bool>(name)));
  }
}

}  // namespace

bool detail::RawSimulation::includes(const Entity& entity) const {
  return std::ranges::any_of(types, [&](const std::string& type) { return entity.is_a(type); });
}

detail::RawSimulation::MakeEngine Simulation::without_state(std::function<void(Step&)> step) {
  return [step = std::move(step)] { return std::make_unique<StatelessEngine>(step); };
}

std::shared_ptr<const detail::RawSimulation> Simulation::declare(Schema& schema, detail::RawSimulation simulation,
                                                                 const std::vector<detail::RawControls*>& controls) {
  const motion::SpawnKeys declared(schema);
  for (detail::RawControls* each : controls) {
    each->when_missing = each->when_missing.value_or(WhenMissing::repeat);
    declare_last_input(schema, *each);
    simulation.controls.push_back(*each);
  }
  auto shared = std::make_shared<const detail::RawSimulation>(std::move(simulation));
  for (detail::RawControls* each : controls) each->simulation = shared;
  return shared;
}

}  // namespace tandem
