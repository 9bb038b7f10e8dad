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
  void connect() override {
    for (std::size_t number = 0; internet_ && number < workload_.clients; ++number)
      network_.set_conditions(number, internet_link(number, workload_.clients));
    crowd_.emplace(workload_, board_, &network_, nullptr);
  }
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
  UdpLink(Workload& workload, const Board& board, bool internet, bool lockstep)
      : workload_(workload),
        board_(board),
        internet_(internet ? std::make_unique<Internet>() : nullptr),
        lockstep_(lockstep),
        metronome_(workload.tick_rate),
        child_(1ms, [this](std::optional<char> command) { serve(command); }) {}

  tandem::MemoryNetwork* network() override { return nullptr; }
  void connect() override { child_.ask(static_cast<char>(Check::none)); }
  void announce() override { board_->tick = workload_.truth.tick(); }

  void deliver(Check check) override {
    if (lockstep_ || check == Check::everyone) {
      child_.ask(static_cast<char>(check));
    } else {
      board_->check = check;
      board_->ticked_at = Clock::now();
    }
    if (lockstep_ && check == Check::current) speed_limit_.wait();
  }

  bool wait() override { return metronome_.wait(); }

 private:
  using Clock = Internet::Clock;

  // The rest runs in the child.
  void serve(std::optional<char> command) {
    if (finished_ || (!crowd_ && !command)) return;
    if (!crowd_) crowd_.emplace(workload_, board_, nullptr, internet_.get());
    if (command) return poll(static_cast<Check>(*command));
    if (internet_) internet_->release();

    // The server's other threads are still sending when its tick ends. Clients that polled at once would miss those
    // packets, and would take one of its cores.
    const auto time_to_send = std::chrono::microseconds(250ms) / workload_.tick_rate;
    const Clock::time_point ticked_at = board_->ticked_at;
    if (ticked_at == answered_ || Clock::now() < ticked_at + time_to_send) return;
    answered_ = ticked_at;
    if (internet_) internet_->start_round_trips(ticked_at);
    poll(board_->check);
  }

  void poll(Check check) {
    crowd_->poll();
    while (workload_.truth.tick() < board_->tick && workload_.advance()) crowd_->learn_ids();
    crowd_->end_tick(check);
    finished_ = check == Check::everyone;
  }

  Workload& workload_;
  const Board& board_;
  std::unique_ptr<Internet> internet_;
  bool lockstep_;
  bool finished_ = false;
  Clock::time_point answered_;  // The end of the last tick that the clients polled for.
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
