#include "link.hpp"

#include <tandem/memory_network.hpp>

namespace bench {
namespace {

using namespace std::chrono_literals;

class MemoryLink final : public Link {
 public:
  MemoryLink(const Workload& workload, const Board& board, bool internet)
      : workload_(workload), board_(board), internet_(internet) {}

  tandem::MemoryNetwork* network() override { return &network_; }
  void connect() override { crowd_.emplace(workload_, board_, &network_, internet_); }
  void announce() override { crowd_->learn_ids(); }

  void deliver(Check check) override {
    pass_half_a_tick();
    crowd_->poll();
    crowd_->end_tick(check);
  }

  bool wait() override {
    pass_half_a_tick();
    return true;
  }

 private:
  // Clients poll halfway between ticks, so that a round trip lasts about as many ticks as it should.
  void pass_half_a_tick() {
    network_.advance(std::chrono::ceil<std::chrono::microseconds>(0.5s / workload_.tick_rate));
  }

  const Workload& workload_;
  const Board& board_;
  bool internet_;
  tandem::MemoryNetwork network_;
  std::optional<Crowd> crowd_;
};

class UdpLink final : public Link {
 public:
  // A simulated link delivers only when polled, so its clients also poll between ticks.
  UdpLink(Workload& workload, const Board& board, bool internet, bool lockstep)
      : workload_(workload),
        board_(board),
        internet_(internet),
        lockstep_(lockstep),
        metronome_(workload.tick_rate),
        child_(internet ? 4ms : 100ms, [this](std::optional<char> command) { serve(command); }) {}

  tandem::MemoryNetwork* network() override { return nullptr; }
  void connect() override { child_.ask(static_cast<char>(Check::none)); }
  void announce() override { board_->tick = workload_.truth.tick(); }

  void deliver(Check check) override {
    if (lockstep_ || check == Check::everyone)
      child_.ask(static_cast<char>(check));
    else
      child_.tell(static_cast<char>(check));
    if (lockstep_ && check == Check::current) speed_limit_.wait();
  }

  bool wait() override { return metronome_.wait(); }

 private:
  // Runs in the child.
  void serve(std::optional<char> command) {
    if (finished_ || (!crowd_ && !command)) return;
    if (!crowd_) crowd_.emplace(workload_, board_, nullptr, internet_);
    crowd_->poll();
    if (!command) return;
    while (workload_.truth.tick() < board_->tick && workload_.advance()) crowd_->learn_ids();
    const auto check = static_cast<Check>(*command);
    crowd_->end_tick(check);
    finished_ = check == Check::everyone;
  }

  Workload& workload_;
  const Board& board_;
  bool internet_;
  bool lockstep_;
  bool finished_ = false;
  Metronome metronome_;
  // In lockstep, a fast machine's client would answer more often than a server allows.
  Metronome speed_limit_{static_cast<int>(tandem::ConnectionLimits().datagrams_per_second / 2)};
  std::optional<Crowd> crowd_;
  Child child_;  // Last, because the child starts with the members made so far.
};

}  // namespace

std::unique_ptr<Link> make_memory_link(const Workload& workload, const Board& board, bool internet) {
  return std::make_unique<MemoryLink>(workload, board, internet);
}

std::unique_ptr<Link> make_udp_link(Workload& workload, const Board& board, bool internet, bool lockstep) {
  return std::make_unique<UdpLink>(workload, board, internet, lockstep);
}

}  // namespace bench
