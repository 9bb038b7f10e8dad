#include <tandem/simulation.hpp>

#include "motion/server_step.hpp"

namespace tandem {

class Simulator::Impl {
 public:
  Impl(Server& server, const std::shared_ptr<const detail::RawSimulation>& simulation)
      : server_(server.handle()), engine_(simulation->make_engine()), step_(server, simulation) {}

  void step() {
    if (!server_ || server_->time_scale() == 0) return;
    const std::uint64_t changes = step_.simulated.changes();
    step_.run(*engine_, std::exchange(restored_at, changes) != changes);
  }

  std::optional<std::uint64_t> restored_at;  ///< SimulatedSet::changes(), as the engine knows them.

 private:
  Handle<Server> server_;
  std::unique_ptr<PhysicsEngine> engine_;
  motion::ServerStep step_;
};

Simulator::Simulator(Server& server, const Simulation& simulation)
    : impl_(std::make_unique<Impl>(server, simulation.raw_)) {}
Simulator::Simulator(Simulator&&) noexcept = default;
Simulator& Simulator::operator=(Simulator&&) noexcept = default;
Simulator::~Simulator() = default;

void Simulator::step() { impl_->step(); }
void Simulator::restore() { impl_->restored_at.reset(); }

}  // namespace tandem
