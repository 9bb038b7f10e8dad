// Random games over random bad links, held against a naive reference on every tick. TANDEM_SEEDS=first,count runs
// other seeds; the soak uses that.

#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <random>
#include <sstream>

#include "endpoint/protocol.hpp"
#include "support/reference.hpp"
#include "threads/jobs.hpp"

namespace {

using namespace tandem;
using namespace std::chrono_literals;

#ifdef __i386__
constexpr std::uint64_t quiet_bit = 1ULL << 51;  // There a function cannot return a signalling NaN.
#else
constexpr std::uint64_t quiet_bit = 0;
#endif

struct Game {
  Schema schema;
  Key<int> life = schema.add<int>("life");  // Numbers the entities, so that the lives of one ID differ.
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<float> yaw = schema.add<float>("yaw", {.precision = 1, .wrap = 360});
  Key<Quat> tilt = schema.add<Quat>("tilt", {.precision = 0.001});
  Key<int> health = schema.add<int>("health");
  Key<double> exact = schema.add<double>("exact");
  Key<DVec3> orbit = schema.add<DVec3>("orbit", {.precision = 0.001});
  Key<std::int64_t> score = schema.add<std::int64_t>("score");
  Key<bool> lit = schema.add<bool>("lit");
  Key<std::string> name = schema.add<std::string>("name");
  Key<List<float>> path = schema.add<List<float>>("path", {.precision = 0.5});
  Key<Map<int, std::string>> bag = schema.add<Map<int, std::string>>("bag");
  Key<std::uint64_t> party = schema.add<std::uint64_t>("party", {.audience = Audience::server});
  Key<EntityId> parent = schema.allow_attachment(position);
  std::vector<Key<int>> numbers{health};
  Event<> news{"news"};  // About an entity: its `life`, and a rising `number`.
};

struct Player {
  Player(const Game& game, const ClientOptions& options, bool adopts)
      : client(adopts ? Client(options) : Client(game.schema, options)) {
    if (adopts) client.follow_intervals(0ms);
    client.entities().on_created([this](Entity& entity) { CHECK(announced.insert(entity.id()).second); });
    client.entities().on_destroyed([this](Entity& entity, Removal) {
      CHECK(announced.erase(entity.id()) == 1);
      announced_life.erase(entity.id());
    });
    client.on_disconnected([](const Reason& reason) { FAIL_CHECK("disconnected: " << reason.text); });
    client.messages().on(game.news, [this](const Row& values, EntityId subject) {
      const int number = *value_in<int>(values, "number");
      CHECK(std::exchange(last_news, number) < number);
      const Entity* entity = client.entities().find(subject);
      if (entity != nullptr) CHECK(entity->get("life").as<int>() == value_in<int>(values, "life"));
    });
  }

  /// An object never turns into another life of its ID.
  void check_lives() {
    for (const Entity& entity : client.entities()) {
      const int life = *entity.get("life").as<int>();
      CHECK(announced_life.try_emplace(entity.id(), life).first->second == life);
    }
  }

  Client client;
  std::size_t link = 0;
  std::set<EntityId> announced;
  std::map<EntityId, int> announced_life;
  int last_news = 0;
  int asleep = 0;
};

/// As the server saw them.
struct Happenings {
  std::uint64_t joins = 0;
  std::uint64_t leaves = 0;
  std::uint64_t resumes = 0;
  std::uint64_t returns = 0;
};

class Play {
 public:
  Play(std::uint64_t seed, bool terrible, int threads)
      : random_(seed),
        terrible_(terrible),
        restricts_(seed % 4 != 0),
        send_rate_(seed % 3 == 0 ? static_cast<int>(seed % 23) + 5 : 0),
        view_changes_(seed % 2 == 1 ? static_cast<std::uint32_t>(seed % 40) : ServerOptions().view_changes_per_tick),
        threads_(threads) {
    network_.set_tap([this](MemoryNetwork::Datagram& datagram) {
      const std::string_view packet = endpoint::as_text(datagram.bytes);
      if (!endpoint::is_greeting(packet)) digest_ = digest_ * 31 + std::hash<std::string_view>()(packet);
    });
    server_.on_connected([this](ClientId id) {
      ++happenings_.joins;
      rules_.clients[id];
      if (!chance(4)) return;
      server_.admission().hold(id);
      held_until_[id] = server_.current_tick() + 1 + static_cast<Tick>(below(200));
    });
    server_.on_disconnected([this](ClientId id, const Reason&) {
      ++happenings_.leaves;
      rules_.clients.erase(id);
      timelines_.erase(id);
      held_until_.erase(id);
    });
    REQUIRE(server_.listen("127.0.0.1:7777"));
    server_.interest().set_scope(Scope::everywhere);
    beacon_ = &server_.entities().create("beacon");
    beacon_->set(game_.life, ++lives_);
    server_.interest().set_visibility(beacon_->id(), rules_.for_everyone[beacon_->id()] = Visibility::shown);
    if (restricts_) {
      add_number({.audience = Audience::owner});
      add_number({.audience = Audience::nearby});
    }
    if (chance(5)) server_.pacing().set_interval("slow", 5);
    if (chance(5)) server_.stats().itemize(true);
  }

  /// Of every packet so far. Greetings are left out, since they hold random secrets.
  std::size_t digest() const { return digest_; }

  void run(int ticks) {
    const int operations = below(12) + 1;
    const int moving = below(4);
    for (int tick = 0; tick < ticks; ++tick) {
      if (players_.size() < 2 || chance(20)) disturb_players();
      if (terrible_ && tick == ticks / 2) outsleep_timeout();
      for (int i = below(operations); i > 0; --i) change_world();
      if (restricts_ && chance(3)) change_rules();
      if (restricts_ && chance(100)) change_predicate();
      for (Entity& entity : server_.entities()) {
        if (entity.id().value() % 4 < static_cast<std::uint64_t>(moving) && entity.has(game_.position)) walk(entity);
      }
      step();
    }
  }

  void settle() {
    network_.set_conditions({.latency = 20ms});
    const auto all_in = [&] {
      return std::ranges::all_of(players_, [](const Player& player) {
        return player.client.state() == ClientState::connected && player.client.synced();
      });
    };
    for (const ClientId id : server_.clients()) server_.pacing().set_budget(id, 1'000'000);
    int ticks = 0;
    do {
      step();
      if (++ticks == 4000) FAIL("the game never settles:" << describe_sessions());
    } while (!server_.settled() || !all_in());
    for (Player& player : players_) {
      REQUIRE(reference::picture_of(player.client.entities()) == timelines_[player.client.id()].latest());
      CHECK(player.announced.size() == player.client.entities().size());
      CHECK(player.client.stats().desyncs == 0);
    }
    const std::uint64_t updates = server_.stats().total().updates_sent;
    for (int i = chance(2) ? 70 : 3; i > 0; --i) step();
    CHECK(server_.stats().total().updates_sent == updates);
  }

  /// After settle(): something goes wrong for a while, and a second after it ends every mirror is fresh again.
  void suffer_and_recover() {
    const int kind = below(3);
    const int ticks = 20 + below(chance(3) ? 400 : 100);
    CAPTURE(kind);
    CAPTURE(ticks);
    if (kind == 0) network_.set_conditions({.latency = 20ms, .loss = 0.5 + below(50) / 100.0, .seed = random_()});
    for (Player& player : players_) player.asleep = kind == 1 ? ticks : 0;
    const auto play = [&](int count, bool server_stalls) {
      for (; count > 0; --count) {
        if (server_stalls) {
          poll_players();
          continue;
        }
        if (chance(2)) change_world();
        beacon_->set(game_.score, static_cast<std::int64_t>(server_.current_tick()) + 1);
        step();
      }
    };
    play(ticks, kind == 2);
    network_.set_conditions({.latency = 20ms});
    const Tick healed_at = server_.current_tick();
    play(30, false);
    for (const Player& player : players_)
      CHECK(player.client.entities().find(beacon_->id())->get("score").as<Tick>() > healed_at);
  }

  const Happenings& happenings() {
    happenings_.resumes = server_.stats().total().resumes;
    return happenings_;
  }

 private:
  std::string describe_sessions() {
    std::ostringstream text;
    for (const ClientId id : server_.clients()) {
      const ClientStats stats = *server_.stats().client(id);
      text << "\nclient " << id.value() << (stats.connected ? "" : ", away") << ": " << stats.updates_sent
           << " updates in " << stats.packets_sent << " packets, loss " << stats.loss;
    }
    for (const Player& player : players_) {
      const bool equal = reference::picture_of(player.client.entities()) == timelines_[player.client.id()].latest();
      text << "\nmirror " << player.client.id().value() << (player.client.synced() ? ": synced, " : ": unsynced, ")
           << (equal ? "equal" : "different");
    }
    return text.str();
  }

  int below(int limit) { return static_cast<int>(random_() % static_cast<std::uint64_t>(limit)); }
  bool chance(int one_in) { return below(one_in) == 0; }
  RoomId any_room() { return RoomId(static_cast<std::uint64_t>(1 + below(3))); }
  // Far from a watch's edge, where either answer would be right.
  float any_place() { return static_cast<float>(30 * below(12)); }

  Entity* any_entity() {
    for (; !ids_.empty(); ids_.pop_back()) {
      std::swap(ids_[below(static_cast<int>(ids_.size()))], ids_.back());
      if (Entity* entity = server_.entities().find(ids_.back())) return entity;
    }
    return nullptr;
  }
  ClientId any_client() {
    const std::vector<ClientId> clients = server_.clients();
    return clients.empty() ? ClientId() : clients[below(static_cast<int>(clients.size()))];
  }

  void add_number(const PropertyOptions& options) {
    game_.numbers.push_back(game_.schema.add<int>(std::to_string(game_.numbers.size()) + "th", options));
  }

  void destroy(EntityId id) {
    server_.entities().destroy(id);
    rules_.placed.erase(id);
    rules_.for_rooms.erase(id);
    rules_.for_everyone.erase(id);
    for (auto& [number, client] : rules_.clients) client.visibility.erase(id);
    last_destroyed_ = id;
  }

  void tell_of(const Entity& entity) {
    Event<> news = game_.news;
    news.after_view = chance(10);
    CHECK(server_.messages().send(To::viewers_of(entity.id()), news,
                                  {{"number", ++news_}, {"life", entity.get(game_.life)}}));
  }

  void spawn(EntityId returning = {}) {
    const std::string type = chance(3) ? "slow" : (chance(50) ? "type" + std::to_string(below(99)) : "");
    Entity& entity = returning ? **server_.entities().restore(returning, type) : server_.entities().create(type);
    happenings_.returns += returning ? 1 : 0;
    entity.set(game_.life, ++lives_);
    if (returning && chance(3)) entity.set(game_.name, std::string(below(4000), 'r'));
    ids_.push_back(entity.id());
    if (!chance(5)) entity.set(game_.position, Vec3{any_place(), 0, 0});
    for (int i = below(4); i > 0; --i) write(entity);
  }

  void walk(Entity& entity) {
    const Vec3 at = entity.get(game_.position);
    entity.set(game_.position, Vec3{at.x, std::fmod(at.y + 0.004F * static_cast<float>(below(40)), 9.0F), at.z});
    entity.set(game_.yaw, std::fmod(entity.get(game_.yaw) + 23, 360.0F));
    const double angle = entity.get(game_.yaw);
    if (entity.id().value() % 3 == 0) entity.set(game_.orbit, {4e9 * std::cos(angle), std::sin(angle), -1e12 + angle});
    if (entity.id().value() % 5 > 1) return;
    const auto half = static_cast<float>(server_.current_tick() + entity.id().value()) / 20;
    entity.set(game_.tilt, {0.6F * std::sin(half), 0.8F * std::sin(half), 0, chance(50) ? 7e6F : std::cos(half)});
  }

  void write(Entity& entity) {
    const auto list = entity.edit(game_.path);
    const auto index = static_cast<std::size_t>(below(static_cast<int>(list.size()) + 1));
    switch (below(12)) {
      case 0:
        entity.set(game_.position, Vec3{any_place(), 0, 0});
        break;
      case 1:
        entity.set(game_.exact, std::bit_cast<double>(random_() | quiet_bit));
        break;
      case 2:
        entity.set(game_.score, static_cast<std::int64_t>(random_()) >> below(64));
        break;
      case 3:
        entity.set(game_.lit, chance(2));
        break;
      case 4:
        entity.set(game_.name, std::string(below(chance(12) ? 6000 : 20), static_cast<char>(below(256))));
        break;
      case 5:
        entity.edit(game_.path).insert(index, static_cast<float>(below(100)) / 7);
        break;
      case 6:
        if (chance(3)) {
          List<float> whole = entity.get(game_.path);
          whole.push_back(3);
          entity.set(game_.path, whole);
          break;
        }
        index < list.size() ? entity.edit(game_.path).erase(index) : entity.edit(game_.path).push_back(1);
        break;
      case 7:
        chance(3) ? entity.edit(game_.bag).erase(below(6))
                  : entity.edit(game_.bag).set(below(6), std::string(below(400), 'x'));
        break;
      case 8:
        entity.set(game_.party, any_room().value());
        break;
      default:
        entity.set(game_.numbers[below(static_cast<int>(game_.numbers.size()))], below(3));
    }
  }

  void change_world() {
    Entity* entity = any_entity();
    const int roll = below(100);
    if (entity == nullptr || (roll < 8 && server_.entities().size() < 150)) return spawn();
    if (roll < 14) {
      end_life(*entity);
    } else if (roll < 20) {
      entity->remove(game_.schema.property(1 + below(static_cast<int>(game_.schema.property_count()) - 1)).id);
    } else if (roll < 24) {
      entity->set_owner(chance(3) ? ClientId() : any_client());
    } else if (roll == 24 && chance(8)) {
      const auto audience = static_cast<Audience>(restricts_ ? below(6) : 0);
      add_number({.audience = audience, .room = audience == Audience::room ? "party" : ""});
    } else if (roll == 25 && chance(100) && server_.entities().size() < 200) {
      for (int i = 0; i < 1100; ++i) spawn();
    } else if (roll < 30 && server_.entities().size() > 200) {
      for (int i = 0; i < 300 && (entity = any_entity()) != nullptr; ++i) destroy(entity->id());
    } else if (roll >= (restricts_ ? 84 : 90)) {
      roll >= 90 ? involve(*entity) : board(*entity);
    } else {
      write(*entity);
    }
  }

  void end_life(Entity& entity) {
    if (chance(2)) write(entity);
    if (chance(3)) tell_of(entity);
    destroy(entity.id());
    if (chance(4)) spawn(std::exchange(last_destroyed_, {}));
  }

  void board(Entity& rider) {
    const Entity& parent = *any_entity();
    bool is_cycle = false;
    for (const Entity* next = &parent; next != nullptr; next = next->parent()) is_cycle |= next == &rider;
    if (!is_cycle) CHECK((chance(4) ? rider.detach() : rider.attach_to(parent)));
  }

  void involve(const Entity& entity) {
    const int roll = below(3);
    if (roll == 0) tell_of(entity);
    if (roll == 1 && last_destroyed_) spawn(std::exchange(last_destroyed_, {}));
    if (roll == 2) CHECK(server_.pacing().link({entity.id(), last_destroyed_ ? last_destroyed_ : any_entity()->id()}));
  }

  void change_rules() {
    Interest& interest = server_.interest();
    const ClientId id = any_client();
    const Entity* entity = any_entity();
    if (!id || entity == nullptr) return;
    reference::Rules::Client& client = rules_.clients.at(id);
    const RoomId room = any_room();
    const auto visibility = static_cast<Visibility>(below(3));
    switch (below(11)) {
      case 0:
        CHECK(interest.join(id, *client.rooms.insert(room).first));
        break;
      case 1:
        client.rooms.erase(room);
        CHECK(interest.leave(id, room));
        break;
      case 2:
        CHECK(interest.set_visibility(entity->id(), id, client.visibility[entity->id()] = visibility));
        break;
      case 3:
        CHECK(interest.set_visibility(entity->id(), room, rules_.for_rooms[entity->id()][room] = visibility));
        break;
      case 4:
        CHECK(interest.set_visibility(entity->id(), rules_.for_everyone[entity->id()] = visibility));
        break;
      case 5:
        for (int i = chance(6) ? 80 : 1; i > 0; --i, entity = any_entity()) {
          CHECK(interest.place(entity->id(),
                               rules_.placed[entity->id()] = visibility == Visibility::hidden ? room : RoomId()));
        }
        break;
      case 6:
        change_spectated(id, chance(3) ? ClientId() : any_client());
        break;
      default:
        change_watch(id, client);
    }
  }

  void change_spectated(ClientId id, ClientId player) {
    const bool is_spectated =
        std::ranges::any_of(rules_.clients, [&](auto& any) { return any.second.spectated == id; });
    if (player && (player == id || is_spectated || rules_.clients.contains(rules_.clients.at(player).spectated)))
      return;
    CHECK(server_.interest().spectate(id, rules_.clients.at(id).spectated = player));
  }

  void change_watch(ClientId id, reference::Rules::Client& client) {
    Interest& interest = server_.interest();
    if (chance(4)) client.everywhere = chance(2);
    CHECK(interest.set_scope(id, client.everywhere ? Scope::everywhere : Scope::watched));
    if (client.watches.empty() || chance(8)) {
      // Many watches take another path than a few. Most start far off, or they would cover everything.
      for (int left = chance(2) ? 10 : 1; left > 0; --left) {
        const float centre = any_place() - (left > 2 ? 900.0F : 0.0F);
        client.watches[*interest.watch(id, Vec3{centre, 0, 0}, reference::Rules::radius)] = centre;
      }
      return;
    }
    const auto watch = std::next(client.watches.begin(), below(static_cast<int>(client.watches.size())));
    if (chance(5)) {
      CHECK(interest.unwatch(client.watches.extract(watch).key()));
    } else {
      CHECK(interest.move(watch->first, Vec3{watch->second = any_place(), 0, 0}));
    }
  }

  void change_predicate() {
    const auto passes = [this, salt = below(5)](ClientId client, const Entity& entity) {
      return (entity.get(game_.life) + static_cast<int>(client.value()) + salt) % 5 != 0;
    };
    rules_.predicate = nullptr;
    if (chance(2)) rules_.predicate = passes;
    server_.interest().set_predicate(rules_.predicate);
  }

  LinkConditions any_link() {
    if (terrible_)
      return {.latency = 1s, .jitter = 1ms * below(200), .loss = 0.25, .duplicate = 0.25, .seed = random_()};
    if (chance(4)) return {};
    const auto latency = 1ms * below(chance(6) ? 800 : 120);
    return {latency, latency * below(100) / 100, below(45) / 100.0, below(30) / 100.0, random_()};
  }

  void disturb_players() {
    if (players_.size() < 2 || (players_.size() < 5 && chance(4))) {
      Player& player = players_.emplace_back(
          game_, ClientOptions{.network = &network_, .connect_timeout = 60s, .timeout = 4s}, chance(2));
      player.link = network_.links();
      network_.set_conditions(player.link, any_link());
      REQUIRE(player.client.connect("127.0.0.1:7777"));
      return;
    }
    const auto player = std::next(players_.begin(), below(static_cast<int>(players_.size())));
    if (player->client.state() == ClientState::connecting) return;
    switch (below(8)) {
      case 0:
        players_.erase(player);
        break;
      case 1:
        player->asleep = below(chance(3) ? 200 : 20);
        break;
      case 2:
        network_.set_conditions(player->link, {.loss = 1});
        break;
      case 3:
        server_.pacing().set_budget(player->client.id(), chance(2) ? 3000 + below(20'000) : 1'000'000);
        break;
      default:
        network_.set_conditions(player->link, any_link());
    }
  }

  void outsleep_timeout() {
    const auto player = std::ranges::find_if(players_, [](const Player& any) { return any.client.synced(); });
    if (player != players_.end()) player->asleep = 180;
  }

  void step() {
    std::erase_if(held_until_, [&](const auto& hold) {
      if (hold.second <= server_.current_tick()) server_.admission().release(hold.first);
      return hold.second <= server_.current_tick();
    });
    server_.tick();
    for (const ClientId id : server_.clients()) {
      if (!held_until_.contains(id)) timelines_[id].record(rules_.view_of(id, server_.entities(), game_.position));
    }
    poll_players();
    server_.poll();
  }

  void poll_players() {
    network_.advance(33'333us);
    for (Player& player : players_) {
      if (player.asleep > 0 && --player.asleep > 0) continue;
      player.client.poll();
      const std::string fault = timelines_[player.client.id()].follow(reference::picture_of(player.client.entities()));
      REQUIRE_MESSAGE(fault.empty(),
                      "tick " << server_.current_tick() << ", client " << player.client.id().value() << ": " << fault);
      player.check_lives();
    }
  }

  std::mt19937_64 random_;
  bool terrible_;
  bool restricts_;
  int send_rate_;
  std::uint32_t view_changes_;  // When it is low, clients take turns.
  int threads_;
  std::size_t digest_ = 0;
  Happenings happenings_;
  Game game_;
  MemoryNetwork network_;
  Server server_{game_.schema,
                 {.send_rate = send_rate_,
                  .network = &network_,
                  .checks_per_second = 20,
                  .timeout = 4s,
                  .admission_timeout = 60s,
                  .view_changes_per_tick = view_changes_,
                  .threads = threads_,
                  .submit_job = threads_ == 3 ? test::run_at_once : nullptr}};
  std::list<Player> players_;
  std::vector<EntityId> ids_;
  Entity* beacon_;  // Everyone sees it.
  EntityId last_destroyed_;
  int lives_ = 0, news_ = 0;
  std::map<ClientId, Tick> held_until_;
  reference::Rules rules_;
  std::map<ClientId, reference::Timeline> timelines_;
};

#ifdef __EMSCRIPTEN__
constexpr unsigned most_threads = 1;
#else
constexpr unsigned most_threads = 3;
#endif

void play_seeds(unsigned count, bool terrible) {
  unsigned first = 1;
  if (const char* seeds = std::getenv("TANDEM_SEEDS")) REQUIRE(std::sscanf(seeds, "%u,%u", &first, &count) == 2);
  Happenings all;
  for (unsigned seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    Play play(seed, terrible, static_cast<int>(seed / 2 % most_threads) + 1);
    for (int round = 0; round < 3; ++round) {
      play.run(terrible ? 300 : 150);
      play.settle();
      play.suffer_and_recover();
      play.settle();
    }
    const Happenings& its = play.happenings();
    all = {all.joins + its.joins, all.leaves + its.leaves, all.resumes + its.resumes, all.returns + its.returns};
  }
  MESSAGE(all.joins, " joins, ", all.leaves, " leaves, ", all.resumes, " resumes and ", all.returns, " returning IDs");
  // One game may happen to have none, and it must be possible to run one alone.
  if (count > 1) CHECK((all.leaves > 0 && all.resumes > 0 && all.returns > 0));
}

}  // namespace

TEST_CASE("random games keep the contract on random links") { play_seeds(12, false); }

TEST_CASE("random games send the same bytes with any number of threads") {
  const auto digest_of = [](unsigned seed, int threads) {
    Play play(seed, false, threads);
    play.run(250);
    return play.digest();
  };
  for (unsigned seed = 1; seed <= 4; ++seed) CHECK_MESSAGE(digest_of(seed, 1) == digest_of(seed, 3), "seed ", seed);
}

TEST_CASE("random games keep the contract at 25% loss, 25% duplicates and a second of delay") { play_seeds(2, true); }
