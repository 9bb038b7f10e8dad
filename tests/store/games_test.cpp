// Random games on a real store. A seed fixes the choices, though not how long the database takes over each save.

#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "store/record.hpp"
#include "store/support/scene.hpp"
#include "store/tables.hpp"

namespace {

/// One entity, as the game has made it. User 0 is nobody.
struct Thing {
  std::uint64_t user = 0;
  int gold = 0;
  std::string secret;
  bool operator==(const Thing&) const = default;
};
using Things = std::map<EntityId, Thing>;

class LoginGame : Scene {
 public:
  explicit LoginGame(std::uint64_t seed) : random_(seed) {
    REQUIRE(schema.add_type("cart", {.shared = true}));
    network.set_tap([this](const MemoryNetwork::Datagram& datagram) { look_for_secrets(datagram); });
    open_host();
  }

  void play(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      INFO("round ", round);
      for (int i = 0; i < 3 * tick_rate; ++i) act_and_tick();
      heal_and_check();
      if (one_in(2)) restart();
    }
    log_in(1);
    settle();
    CHECK(saw_own_secret_);
  }

  int offline_edits() const { return offline_edits_; }

 private:
  static constexpr int tick_rate = 30;
  static constexpr std::uint64_t users = 4;

  struct Player {
    Client* client;
    std::uint64_t user;
    int stalled_ticks = 0;
  };

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }
  static std::string mark_of(std::uint64_t user) { return "<secret of " + std::to_string(user) + ">"; }

  void open_host() {
    host_ = &start(options_);
    history_ = {things_};
    host_->server.on_connected([this](ClientId client) {
      if (!one_in(3)) return;
      host_->server.admission().hold(client);
      holds_[client] = host_->server.current_tick() + below(40);
    });
    host_->store->on_joined([this](ClientId client, const std::vector<EntityId>& own) { welcome(client, own); });
    const auto note = [this](const Entity& entity) { came_or_went_[entity.id()] = host_->server.current_tick(); };
    host_->entities().on_created(note);
    host_->entities().on_destroyed([note](const Entity& entity, Removal) { note(entity); });
  }

  std::uint64_t user_of(ClientId client) {
    const Applicant* who = host_->server.admission().find(client);
    return who != nullptr ? who->user.value() : 0;
  }

  void welcome(ClientId client, const std::vector<EntityId>& own) {
    const std::uint64_t user = user_of(client);
    Things loaded;
    for (const EntityId id : own) {
      const Entity& entity = *host_->entities().find(id);
      loaded[id] = {user, entity.get(gold), entity.get(secret_)};
    }
    Things expected = things_;
    std::erase_if(expected, [&](const auto& entry) { return entry.second.user != user; });
    REQUIRE((loaded == expected));
    if (own.empty()) give(host_->entities().create(), client);
  }

  /// A long secret needs several packets.
  void give(Entity& entity, ClientId client) {
    const std::uint64_t user = user_of(client);
    Thing& thing = things_[entity.id()] = {entity.is_a("cart") ? 0 : user, static_cast<int>(below(1000))};
    for (std::uint64_t count = one_in(2) ? 1 : 250; count > 0; --count) thing.secret += mark_of(user);
    entity.set_owner(client);
    entity.set(gold, thing.gold);
    entity.set(secret_, thing.secret);
  }

  void change_world() {
    std::vector<ClientId> owners{ClientId()};
    for (const ClientId client : host_->server.clients()) {
      if (host_->joined.contains(client)) owners.push_back(client);
    }
    Entity* entity = things_.empty() ? nullptr : host_->entities().find(pick(things_).first);
    if (entity == nullptr) {
      if (things_.size() < 20) give(host_->entities().create(one_in(4) ? "cart" : ""), pick(owners));
    } else if (one_in(8)) {
      things_.erase(entity->id());
      host_->entities().destroy(entity->id());
    } else if (one_in(4)) {
      give(*entity, pick(owners));
    } else {
      entity->set(gold, ++things_[entity->id()].gold);
    }
  }

  /// Tries it whatever the user is doing. A login that the edit raced with would load other values than `things_`.
  void edit_some_user() {
    const auto [id, thing] = pick(things_);
    const OfflineEdit edit{UserId(thing.user), id, {{"gold", static_cast<int>(below(1000))}}, one_in(8)};
    ++edits_under_way_;
    host_->store->edit_offline(edit, [this, edit](const Result<SavedEntity>& outcome) {
      --edits_under_way_;
      if (!outcome) {
        const ErrorCode code = outcome.error().code;
        REQUIRE_MESSAGE((code == ErrorCode::refused || code == ErrorCode::not_found), outcome.error().message);
        return;
      }
      ++offline_edits_;
      REQUIRE(things_.at(edit.entity).user == edit.user.value());
      const auto apply = [&](Things& things) {
        if (edit.destroy) things.erase(edit.entity);
        if (things.contains(edit.entity)) things[edit.entity].gold = *edit.properties[0].value.as<int>();
      };
      apply(things_);
      std::ranges::for_each(history_, apply);  // It is durable, whichever tick a crash goes back to.
    });
  }

  template <class Range>
  typename Range::value_type& pick(Range& range) {
    return *std::next(range.begin(), static_cast<std::ptrdiff_t>(below(range.size())));
  }

  void log_in(std::uint64_t user) {
    const std::size_t link = network.links();
    players_.push_back({&connect(*host_, user), user});
    REQUIRE(network.links() == link + 1);
    users_of_links_.push_back(user);
  }

  void disturb(Player& player) {
    if (one_in(3)) {
      player.stalled_ticks = static_cast<int>(below(45));
      return;
    }
    player.client->disconnect();
    if (one_in(2)) log_in(player.user);
  }

  void act_and_tick() {
    if (one_in(12)) log_in(1 + below(users));  // Often while the user is still there.
    if (one_in(15) && !players_.empty()) disturb(pick(players_));
    if (one_in(15) && network.links() > 0) {
      const double loss = one_in(4) ? 1 : 0.2 * static_cast<double>(below(4));
      const std::size_t link = network.links() - 1 - below(std::min<std::size_t>(network.links(), 6));
      network.set_conditions(link, {.latency = 40ms, .jitter = 20ms, .loss = loss, .seed = random_()});
    }
    if (one_in(4) && !things_.empty()) edit_some_user();
    if (one_in(100)) network.advance(700ms);  // The server stalls.
    tick(true);
  }

  void tick(bool with_changes) {
    const auto maybe_change = [&] {
      if (with_changes && one_in(2)) change_world();
    };
    host_->server.poll();
    maybe_change();
    host_->store->poll();
    maybe_change();
    std::erase_if(holds_, [&](const auto& hold) {
      if (hold.second <= host_->server.current_tick()) host_->server.admission().release(hold.first);
      return hold.second <= host_->server.current_tick();
    });
    host_->server.tick();
    history_.push_back(things_);
    maybe_change();
    if (one_in(2)) host_->store->after_tick();
    REQUIRE_OK(host_->store->status());

    network.advance(std::chrono::nanoseconds(1s) / tick_rate);
    for (Player& player : players_) {
      player.stalled_ticks = std::max(player.stalled_ticks - 1, 0);
      if (player.stalled_ticks == 0) player.client->poll();
      if (holds_.contains(player.client->id())) REQUIRE(player.client->entities().size() == 0);
    }
    players_.remove_if([](const Player& player) { return player.client->state() == ClientState::disconnected; });
    std::this_thread::sleep_for(200us);  // Lets the store's thread keep up with the virtual clock.
  }

  void look_for_secrets(const MemoryNetwork::Datagram& datagram) {
    if (datagram.direction != Direction::to_client) return;
    const std::string bytes(datagram.bytes.begin(), datagram.bytes.end());
    for (std::uint64_t user = 0; user <= users; ++user) {
      if (bytes.find(mark_of(user)) == std::string::npos) continue;
      CHECK(user == users_of_links_.at(datagram.link));
      saw_own_secret_ = true;
    }
  }

  std::string describe(const Entity* entity, bool with_secret) const {
    if (entity == nullptr) return "nothing";
    return "owner " + std::to_string(entity->owner().value()) + ", gold " + std::to_string(entity->get(gold)) +
           ", secret " + (with_secret ? entity->get(secret_) : "");
  }

  /// What the mirror has wrong, of the entities that have not come or gone since `tick`. Empty if nothing.
  std::string wrong_in(const Client& client, Tick tick) {
    std::set<EntityId> ids;
    for (const Entity& copy : client.entities()) ids.insert(copy.id());
    for (const Entity& entity : host_->entities()) ids.insert(entity.id());
    for (const EntityId id : ids) {
      if (came_or_went_[id] > tick) continue;
      const Entity* entity = host_->entities().find(id);
      const std::string expected = describe(entity, entity != nullptr && entity->owner() == client.id());
      const std::string mirrored = describe(client.entities().find(id), true);
      if (mirrored == expected) continue;
      return "entity " + std::to_string(id.value()) + " is " + expected.substr(0, 60) + ", but client " +
             std::to_string(client.id().value()) + " has " + mirrored.substr(0, 60);
    }
    return {};
  }

  void heal() {
    network.set_conditions({.latency = 20ms});
    for (Player& player : players_) player.stalled_ticks = 0;
  }

  void heal_and_check() {
    heal();
    const Tick healed = host_->server.current_tick();
    std::set<ClientId> playing;
    for (const auto& [client, own] : host_->joined) {
      if (!holds_.contains(client)) playing.insert(client);
    }
    for (int i = 0; i < tick_rate; ++i) tick(false);
    for (const Player& player : players_) {
      if (!playing.contains(player.client->id()) || user_of(player.client->id()) == 0) continue;
      const std::string wrong = wrong_in(*player.client, healed + tick_rate / 2);
      REQUIRE_MESSAGE(wrong.empty(), wrong);
    }
    if (one_in(2)) settle();
  }

  /// Logins wait for the database, so they have no deadline.
  void settle() {
    const auto is_right = [&](const Player& player) {
      return player.client->synced() && wrong_in(*player.client, host_->server.current_tick()).empty();
    };
    wait_until([&] { return std::ranges::all_of(players_, is_right); }, [&] { tick(false); });
  }

  Things saved_things() const {
    Things saved;
    store::read_entities(*store::connect(options_.location, store::Access::read), "TRUE", {},
                         [&](const store::StoredEntity& row) {
                           Thing& thing = saved[row.id] = {row.user.value()};
                           for (const NamedValue& each : store::decode(row.record).values) {
                             if (each.name == "gold") thing.gold = *each.value.as<int>();
                             if (each.name == "secret") thing.secret = *each.value.as<std::string>();
                           }
                         });
    return saved;
  }

  void restart() {
    for (std::uint64_t i = below(20); i > 0; --i) act_and_tick();
    wait_until([&] { return edits_under_way_ == 0; }, [&] { tick(false); });
    if (one_in(2)) {
      history_ = {things_};
      stop(*host_);
    } else {
      history_.erase(history_.begin(), history_.begin() + static_cast<std::ptrdiff_t>(host_->store->durable_tick()));
      crash(*host_);
    }
    things_ = saved_things();
    REQUIRE(std::ranges::count(history_, things_) > 0);
    for (const Player& player : players_) player.client->disconnect();
    players_.clear();
    holds_.clear();
    came_or_went_.clear();
    heal();
    open_host();
  }

  Key<std::string> secret_ = schema.add<std::string>("secret", {.audience = Audience::owner});
  StoreOptions options_{.location = folder / "world.db", .save_interval = 0ms};
  std::mt19937_64 random_;
  Host* host_ = nullptr;
  std::list<Player> players_;
  std::vector<std::uint64_t> users_of_links_;
  std::map<ClientId, Tick> holds_;  ///< The game's own, with their ends.
  std::map<EntityId, Tick> came_or_went_;
  Things things_;
  std::vector<Things> history_;  ///< By tick.
  bool saw_own_secret_ = false;
  int edits_under_way_ = 0;
  int offline_edits_ = 0;
};

void play_login_games(std::uint64_t first_seed, std::uint64_t last_seed) {
  int offline_edits = 0;
  for (std::uint64_t seed = first_seed; seed <= last_seed; ++seed) {
    INFO("seed ", seed);
    LoginGame game(seed);
    game.play(6);
    offline_edits += game.offline_edits();
  }
  CHECK(offline_edits > 0);
}

}  // namespace

TEST_CASE("through logins, loss and restarts, mirrors are right, secrets are kept and the save is of one tick") {
  play_login_games(1, 4);
}

TEST_CASE("soak: 200 games of logins" * doctest::skip()) { play_login_games(5, 204); }
