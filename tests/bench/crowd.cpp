#include "crowd.hpp"

#include <iostream>

#include <tandem/memory_network.hpp>

namespace bench {
namespace {

constexpr std::size_t sampled_clients = 10;
constexpr std::uint64_t reported_faults = 5;

// Walking a huge mirror empties the caches, so most ticks check only its size and what changed.
constexpr std::size_t huge_mirror = 5'000;
constexpr std::uint64_t ticks_between_walks = 100;

// The server holds positions as floats.
constexpr double rounding_metres = 0.002;

}  // namespace

Crowd::Crowd(const Workload& workload, const Board& board, tandem::MemoryNetwork* network, Internet* internet)
    : workload_(workload), board_(board) {
  const std::string address = "127.0.0.1:" + std::to_string(board->port);
  clients_.reserve(workload.clients);
  for (std::size_t number = 0; number < workload.clients; ++number) {
    tandem::Client& client = clients_.emplace_back(workload.schema, tandem::ClientOptions{.network = network});
    client.on_disconnected(
        [this, &client](const tandem::Reason& reason) { fault(client, "was disconnected: " + reason.text); });
    const auto connecting = internet
                                ? client.connect(internet->dialer(address, internet_link(number, workload.clients)))
                                : client.connect(address);
    if (!connecting) throw std::runtime_error(connecting.error().message);
  }
}

void Crowd::learn_ids() {
  for (const Index index : workload_.spawned) indexes_.emplace(board_.ids[index], index);
}

void Crowd::poll() {
  polling_ms_ += cpu_ms([this] {
    for (tandem::Client& client : clients_) client.poll();
  });
  if (!board_->synced)
    board_->synced = std::all_of(clients_.begin(), clients_.end(), std::mem_fn(&tandem::Client::synced));
}

void Crowd::end_tick(Check check) {
  // Clients that fall behind in real time take in several ticks at once, and then none.
  const std::uint64_t ticks = workload_.truth.tick() - checked_tick_;
  if (check == Check::none || (ticks == 0 && check != Check::everyone)) return;
  checked_tick_ += ticks;
  const auto count = static_cast<double>(clients_.size());
  if (board_->measuring) client_ms_.add(polling_ms_ / count / static_cast<double>(ticks));
  if (board_->measuring) ++board_->answered_ticks;
  polling_ms_ = 0;

  // After so long a round of polls, the first mirrors are stale through no fault of the server's.
  if (check == Check::recent && ticks > Truth::memory / 3) return;
  const bool last = check == Check::everyone;
  const bool walk_due = workload_.truth.tick() % ticks_between_walks == 0;
  const std::size_t stride = last ? 1 : std::max<std::size_t>(1, (clients_.size() - 1) / (sampled_clients - 1));
  double visible = 0;
  for (std::size_t number = 0; number < clients_.size(); number += stride) {
    const tandem::Client& client = clients_[number];
    const bool thorough = last || walk_due || client.entities().size() < huge_mirror;
    if (check != Check::recent)
      check_current(client, thorough);
    else if (thorough)
      check_recent(client);
    if (last && client.stats().desyncs > 0) fault(client, "had a desync");
    visible += static_cast<double>(client.entities().size());
  }
  if (!last) return;
  board_->client_ms = client_ms_.median();
  board_->visible = visible / count;
}

void Crowd::check_recent(const tandem::Client& client) {
  ++board_->checks;
  for (const tandem::Entity& entity : client.entities()) {
    const auto known = indexes_.find(entity.id());
    if (known == indexes_.end() || !workload_.truth.recently_was(known->second, workload_.read(entity)))
      fault(client, entity.id(), "is as it was on no recent tick");
  }
}

void Crowd::check_current(const tandem::Client& client, bool thorough) {
  ++board_->checks;
  const Truth& truth = workload_.truth;
  const tandem::EntityManager& mirror = client.entities();
  if (workload_.views)
    check_view(client, *workload_.views);
  else if (mirror.size() != truth.alive())
    fault(client, "has " + std::to_string(mirror.size()) + " entities, not " + std::to_string(truth.alive()));

  if (!thorough) {
    for (const Index index : truth.changed()) check_present(client, index);
    return;
  }
  for (const tandem::Entity& entity : mirror) {
    const auto known = indexes_.find(entity.id());
    if (known == indexes_.end() || !truth.is(known->second, workload_.read(entity)))
      fault(client, entity.id(), "is not as it is on the server");
  }
}

void Crowd::check_view(const tandem::Client& client, const Views& views) {
  const auto owner = std::find(board_.owners.begin(), board_.owners.end(), client.id());
  if (owner == board_.owners.end()) return fault(client, "has no avatar");
  const Index avatar = views.avatars[owner - board_.owners.begin()];

  for (const Index index : views.grid.within(avatar, views.radius - rounding_metres)) check_present(client, index);
  for (const tandem::Entity& entity : client.entities()) {
    const auto known = indexes_.find(entity.id());
    if (known != indexes_.end() && views.grid.distance(avatar, known->second) > views.radius * 1.1 + rounding_metres)
      fault(client, entity.id(), "is too far away to be seen");
  }
}

void Crowd::check_present(const tandem::Client& client, Index index) {
  const tandem::Entity* entity = client.entities().find(board_.ids[index]);
  if (!entity)
    fault(client, board_.ids[index], "is missing");
  else if (!workload_.truth.is(index, workload_.read(*entity)))
    fault(client, entity->id(), "is out of date");
}

void Crowd::fault(const tandem::Client& client, const std::string& what) {
  if (++board_->faults > reported_faults) return;
  std::cerr << "tick " << workload_.truth.tick() << " of the workload: client " << client.id().value() << ' ' << what
            << '\n';
}

void Crowd::fault(const tandem::Client& client, tandem::EntityId entity, const std::string& what) {
  fault(client, "finds that entity " + std::to_string(entity.value()) + ' ' + what);
}

}  // namespace bench
