#include "measure.hpp"

#include <tandem/tandem.hpp>

#include "heap.hpp"
#include "link.hpp"
#include "thread_time.hpp"

namespace bench {
namespace {

constexpr int seconds_to_settle = 120;

template <class Outcome>
void need(const Outcome& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message);
}

class Run {
 public:
  Run(Workload& workload, const Plan& plan)
      : workload_(workload),
        plan_(plan),
        board_(workload),
        link_(plan.udp ? make_udp_link(workload, board_, plan.internet, plan.lockstep())
                       : make_memory_link(workload, board_, plan.internet)) {
    on_server([&] {
      tandem::ServerOptions options{
          .tick_rate = workload.tick_rate, .network = link_->network(), .threads = plan.threads};
      options.limits.connections_per_address = SIZE_MAX;  // Every client is on loopback.
      server_.emplace(workload.schema, options);
      need(server_->listen("127.0.0.1:0"));
      if (workload.views) give_views(*workload.views);
    });
    board_->port = server_->port();
    link_->connect();
  }

  Figures play() {
    workload_.advance();
    step(Check::none);
    figures_.sync_ticks = 1 + settle();
    last_total_ = total();
    figures_.sync_bytes = last_total_.bytes_sent;

    // In real time a mirror can be caught a moment behind, however good the link.
    const Check check = plan_.internet || plan_.real_time() ? Check::recent : Check::current;
    for (std::uint64_t tick = 0; !plan_.trace && tick < plan_.warmup && workload_.advance(); ++tick) step(check);

    const tandem::ClientStats start = total();
    board_->measuring = true;
    for (std::uint64_t tick = 0; (plan_.trace || tick < plan_.ticks) && workload_.advance(); ++tick) step(check);
    board_->measuring = false;
    figures_.heap_bytes = server_heap().live_bytes;
    figures_.total_bytes = total().bytes_sent - start.bytes_sent;
    figures_.updates_deferred = total().updates_deferred - start.updates_deferred;

    settle();
    if (plan_.trace) figures_.total_bytes = total().bytes_sent;
    link_->deliver(Check::everyone);
    figures_.client_ms = board_->client_ms;
    figures_.missed_ticks =
        figures_.exchanges.size() - std::min<std::size_t>(board_->answered_ticks, figures_.exchanges.size());
    figures_.visible = board_->visible;
    figures_.mirror_checks = board_->checks;
    figures_.mirror_ok = board_->faults == 0 && total().desyncs == 0;
    return figures_;
  }

 private:
  /// Times a call into the server, which also answers for the memory that it allocates.
  template <class Work>
  ThreadTime on_server(Work&& work) {
    return stopwatch_.time([&] {
      const ChargeToServer charge;
      work();
    });
  }

  tandem::ClientStats total() { return server_->stats().total(); }

  void give_views(const Views& views) {
    need(server_->interest().set_position({workload_.schema.find("position")->id}, tandem::Axes::xy));
    server_->on_connected([this, &views](tandem::ClientId client) {
      if (joined_ == views.avatars.size()) return;  // A client that joins twice fails its checks.
      board_.owners[joined_] = client;
      tandem::Entity& avatar = *workload_.entities[views.avatars[joined_++]];
      avatar.set_owner(client);
      need(server_->interest().watch(client, avatar.id(), views.radius));
    });
  }

  /// Takes the workload's newest tick to the clients.
  void step(Check check) {
    const std::uint64_t allocations = server_heap().allocations;
    stopwatch_.other_threads_ms();

    const ThreadTime set = on_server([&] { workload_.apply(server_->entities()); });
    for (const Index index : workload_.spawned) board_.ids[index] = workload_.entities[index]->id();
    link_->announce();
    ThreadTime poll = on_server([&] { server_->poll(); });
    const ThreadTime tick = on_server([&] { server_->tick(); });

    // Read now, because just before the timed calls it would warm the sessions for them.
    const tandem::ClientStats after = total();
    const tandem::ClientStats before = std::exchange(last_total_, after);
    if (plan_.lockstep()) {
      link_->deliver(Check::none);
      poll = poll + on_server([&] { server_->poll(); });
      figures_.extra_ticks += board_->measuring ? settle() : 0;
    }
    link_->deliver(check);
    const bool on_time = plan_.lockstep() || link_->wait();
    figures_.peak_entities = std::max(figures_.peak_entities, workload_.truth.alive());
    if (!board_->measuring) return;

    // The tick's period is over, so this has all that they sent for it and have read for the next.
    const bool has_helpers = plan_.threads > 1;
    const double helpers_ms = has_helpers ? stopwatch_.other_threads_ms() : 0;
    const ThreadTime game = set + poll + tick;
    figures_.set_ms.add(set.cpu);
    figures_.poll_ms.add(poll.cpu);
    figures_.tick_ms.add(tick.cpu);
    figures_.server_ms.add(game.cpu + helpers_ms);
    figures_.game_thread_ms.add(game.cpu + (has_helpers ? game.waiting : 0));
    figures_.wall_ms.add((poll + tick).elapsed);
    figures_.allocations.add(static_cast<double>(server_heap().allocations - allocations));
    figures_.late_ticks += !on_time;
    figures_.exchanges.push_back(
        {{after.packets_sent - before.packets_sent, after.bytes_sent - before.bytes_sent},
         {after.packets_received - before.packets_received, after.bytes_received - before.bytes_received}});
  }

  /// Holds the world still until every client has all of it. Returns how many ticks that took.
  std::uint64_t settle() {
    for (int ticks = 0; ticks < seconds_to_settle * workload_.tick_rate; ++ticks) {
      on_server([&] { server_->poll(); });
      if (board_->synced && server_->settled()) return ticks;
      if (!board_->synced && board_->faults > 0) break;
      on_server([&] { server_->tick(); });
      link_->deliver(Check::none);
      link_->wait();
    }
    throw std::runtime_error(board_->synced ? "the server never settled" : "the clients did not all sync");
  }

  Stopwatch stopwatch_;
  Workload& workload_;
  Plan plan_;
  Board board_;
  std::unique_ptr<Link> link_;
  std::optional<tandem::Server> server_;
  std::size_t joined_ = 0;
  tandem::ClientStats last_total_;
  Figures figures_;
};

}  // namespace

Figures measure(Workload& workload, const Plan& plan) { return Run(workload, plan).play(); }

}  // namespace bench
