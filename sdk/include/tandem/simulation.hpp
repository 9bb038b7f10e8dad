#pragma once

// Entities that move together, such as players, a ball and a platform. The server and each client run the same step.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <tandem/controls.hpp>

namespace tandem {

class Server;

/// A step with state of its own, such as a physics engine's world. The server and each client have one.
class PhysicsEngine {
 public:
  virtual ~PhysicsEngine() = default;

  /// Advances step.entities() by a tick, and writes the result to their properties.
  virtual void step(Step& step) = 0;
  /// Makes the engine's state that of step.entities(), which are as of step.tick(). It runs before a step whenever
  /// they were rolled back or corrected, or one has come or gone. It must not change them.
  virtual void restore(Step& step) = 0;
};

namespace detail {

struct RawSimulation {
  using MakeEngine = std::function<std::unique_ptr<PhysicsEngine>()>;

  bool includes(const Entity& entity) const;

  std::vector<std::string> types;
  MakeEngine make_engine;
  std::vector<RawControls> controls;
};

}  // namespace detail

/// Says which entities move together, and how. Declare it right after the Controls that steer some of them, on both
/// sides. In each tick the steps of those controls run, in the order given and then by entity ID, and then this one.
/// A Prediction of any of the controls predicts all of it.
class Simulation {
 public:
  /// For the C API, whose inputs have no C++ type.
  Simulation(Schema& schema, detail::RawSimulation simulation, const std::vector<detail::RawControls*>& controls)
      : raw_(declare(schema, std::move(simulation), controls)) {}

  /// It covers the entities of these types, and of types that inherit from them.
  template <class... Input>
  Simulation(Schema& schema, std::vector<std::string> types, std::function<void(Step&)> step,
             Controls<Input>&... controls)
      : Simulation(schema, std::move(types), without_state(std::move(step)), controls...) {}
  template <class... Input>
  Simulation(Schema& schema, std::vector<std::string> types,
             std::function<std::unique_ptr<PhysicsEngine>()> make_engine, Controls<Input>&... controls)
      : raw_(declare(schema, {std::move(types), std::move(make_engine), {}}, {&controls.raw_...})) {}

 private:
  friend class Simulator;

  static detail::RawSimulation::MakeEngine without_state(std::function<void(Step&)> step);
  static std::shared_ptr<const detail::RawSimulation> declare(Schema& schema, detail::RawSimulation simulation,
                                                              const std::vector<detail::RawControls*>& controls);

  std::shared_ptr<const detail::RawSimulation> raw_;
};

/// Runs a Simulation on the server.
class Simulator {
 public:
  Simulator(Server& server, const Simulation& simulation);
  Simulator(Simulator&&) noexcept;
  Simulator& operator=(Simulator&&) noexcept;
  ~Simulator();

  /// Call it before each Server::tick(), after every Inputs::apply(). In a pause it does nothing.
  void step();
  /// Has the PhysicsEngine restored before its next step. Call it when the game has moved one of its entities.
  void restore();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem
