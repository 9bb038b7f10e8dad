#include "support/stage.hpp"

namespace tandem::test {
namespace {

LogCallback write_to(Lines& lines) {
  return [&lines](LogLevel, std::string_view line) { lines.emplace_back(line); };
}

Client make_client(const std::optional<Schema>& schema, ClientOptions options, Lines& log) {
  options.log = write_to(log);
  return schema ? Client(*schema, std::move(options)) : Client(std::move(options));
}

}  // namespace

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool mentions(const Lines& lines, std::string_view part) {
  return std::ranges::any_of(lines, [&](const std::string& line) { return mentions(line, part); });
}

Player::Player(const std::optional<Schema>& schema, ClientOptions options)
    : Client(make_client(schema, std::move(options), log)) {
  on_synced([this] { ++syncs; });
  on_disconnected([this](Reason reason) { endings.push_back(std::move(reason)); });
  entities().on_created([this](Entity& entity) { created.push_back(entity.id()); });
  entities().on_destroyed([this](Entity& entity, Removal removal) { removed.emplace_back(entity.id(), removal); });
}

Entity& Player::copy_of(const Entity& original) {
  Entity* copy = entities().find(original.id());
  REQUIRE_MESSAGE(copy != nullptr, "entity ", original.id().value(), " is not mirrored");
  return *copy;
}

Ids Player::view() const {
  Ids ids;
  for (const Entity& entity : entities()) {
    if (entity.is_replica()) ids.insert(entity.id());
  }
  return ids;
}

Stage::Stage(const ServerOptions& options) {
  network.set_tap([this](MemoryNetwork::Datagram& datagram) {
    if (recording && datagram.direction == Direction::to_client) {
      players.at(datagram.link).wiretap.append(datagram.bytes.begin(), datagram.bytes.end());
    }
    if (tap) tap(datagram);
  });
  restart(options);
}

void Stage::restart(ServerOptions options) {
  options.network = &network;
  options.log = write_to(log);
  server.emplace(schema, std::move(options));
  server->on_connected([this](ClientId client) { arrivals.push_back(client); });
  server->on_disconnected(
      [this](ClientId client, Reason reason) { departures.emplace_back(client, std::move(reason)); });
  const Result<void> listening = server->listen(address);
  REQUIRE_MESSAGE(static_cast<bool>(listening), listening.error().message);
}

ClientStats Stage::stats(const Player& player) {
  const Result<ClientStats> found = server->stats().client(player.id());
  REQUIRE(static_cast<bool>(found));
  return *found;
}

Entity& Stage::spawn(Vec3 at, std::string_view type) {
  Entity& entity = world().create(type);
  entity.set(position, at);
  entity.set(health, 100);
  return entity;
}

std::vector<Entity*> Stage::spawn_many(int count) {
  std::vector<Entity*> entities(count);
  for (int i = 0; i < count; ++i) entities[i] = &spawn({static_cast<float>(i % 100), static_cast<float>(i) / 100, 0});
  return entities;
}

Player& Stage::connect_with(const std::optional<Schema>& own, ClientOptions options, const std::string& ticket) {
  options.network = &network;
  Player& player = players.emplace_back(own, std::move(options));
  player.link = network.links();
  if (!ticket.empty()) REQUIRE(player.set_ticket(ticket));
  REQUIRE(player.connect(address));
  return player;
}

Player& Stage::sync(Player& player) {
  step_until([&] { return player.synced() || player.state() == ClientState::disconnected; });
  REQUIRE_MESSAGE(player.synced(), player.endings.back().text);
  return player;
}

void Stage::step(int ticks) {
  constexpr std::chrono::nanoseconds half_tick = std::chrono::nanoseconds(500ms) / second;
  for (int i = 0; i < ticks; ++i) {
    server->poll();
    server->tick();
    network.advance(half_tick);
    for (Player& player : players) {
      if (!player.stalled) player.poll();
    }
    network.advance(half_tick);
  }
}

void Stage::step_losing(Direction direction, int ticks) {
  MemoryNetwork::Tap usual =
      std::exchange(tap, [&](auto& datagram) { datagram.drop = datagram.direction == direction; });
  step(ticks);
  tap = std::move(usual);
}

int Stage::step_until(const std::function<bool()>& done, int limit) {
  int steps = 0;
  for (; !done(); ++steps) {
    if (steps == limit) FAIL("still waiting after ", limit, " ticks");
    step();
  }
  return steps;
}

void Stage::settle() {
  const auto is_waiting = [](const Player& player) {
    return player.state() != ClientState::disconnected &&
           (player.state() != ClientState::connected || !player.synced());
  };
  step();
  step_until([&] { return server->settled() && std::ranges::none_of(players, is_waiting); });
  std::uint64_t desyncs = 0;
  for (const Player& player : players) {
    desyncs += player.stats().desyncs;
    for (const Reason& reason : player.endings) {
      // A client that could not read the server must not pass for one that left.
      if (!expects_malformed) CHECK_MESSAGE(reason.code != ReasonCode::malformed, reason.text);
    }
    if (player.state() == ClientState::connected) CHECK(difference(player, world()) == std::string());
  }
  CHECK(desyncs == expected_desyncs);
  CHECK(server->stats().total().desyncs == expected_desyncs);
}

std::string Stage::difference(const Player& player, const EntityManager& truth) const {
  std::size_t count = 0;
  for (const Entity& original : truth) {
    if (is_local(original.id()) || (visible && !visible(player.id(), original))) continue;
    ++count;
    const Entity* copy = player.entities().find(original.id());
    const std::string fault = copy != nullptr ? difference(player, original, *copy) : "it is missing";
    if (!fault.empty()) return "entity " + std::to_string(original.id().value()) + ": " + fault;
  }
  const auto held = static_cast<std::size_t>(
      std::count_if(player.entities().begin(), player.entities().end(), std::mem_fn(&Entity::is_replica)));
  return held == count ? "" : std::to_string(held) + " entities instead of " + std::to_string(count);
}

std::string Stage::difference(const Player& player, const Entity& original, const Entity& copy) const {
  if (copy.type() != original.type()) return "wrong type";
  if (copy.owner() != original.owner()) return "wrong owner";
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    const PropertyInfo& info = schema.property(i);
    if (player.schema().find(info.name) == nullptr) continue;
    const bool due = original.has(info.id) && may_read(player.id(), original, info.options.audience);
    if (copy.get(info.name) != (due ? rounded(info, original.get(info.id)) : Property())) return "wrong " + info.name;
  }
  return {};
}

bool Stage::may_read(ClientId client, const Entity& entity, Audience audience) const {
  switch (audience) {
    case Audience::everyone:
      return true;
    case Audience::owner:
      return entity.owner() == client;
    case Audience::others:
      return entity.owner() != client;
    case Audience::server:
      return false;
    default:
      return entitled && entitled(client, entity, audience);
  }
}

}  // namespace tandem::test
