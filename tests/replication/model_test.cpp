// Random games over random bad links, held against a naive reference on every tick. TANDEM_SEEDS=first,count runs
// other seeds; the soak uses that.

#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <list>
#include <sstream>

#include "endpoint/protocol.hpp"
#include "replication/random_rules.hpp"
#include "threads/jobs.hpp"

namespace tandem::random_game {
namespace {

using namespace std::chrono_literals;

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
      : dice_(seed),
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
      if (!dice_.chance(4)) return;
      server_.admission().hold(id);
      held_until_[id] = server_.current_tick() + 1 + static_cast<Tick>(dice_.below(200));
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
    beacon_->set(game_.life, world_.next_life());
    server_.interest().set_visibility(beacon_->id(), rules_.for_everyone[beacon_->id()] = Visibility::shown);
    if (restricts_) {
      world_.add_number({.audience = Audience::owner});
      world_.add_number({.audience = Audience::nearby});
    }
    if (dice_.chance(5)) server_.pacing().set_interval("slow", 5);
    if (dice_.chance(5)) server_.stats().itemize(true);
  }

  /// Of every packet so far. Greetings are left out, since they hold random secrets.
  std::size_t digest() const { return digest_; }

  void run(int ticks) {
    const int operations = dice_.below(12) + 1;
    const int moving = dice_.below(4);
    for (int tick = 0; tick < ticks; ++tick) {
      if (players_.size() < 2 || dice_.chance(20)) disturb_players();
      if (terrible_ && tick == ticks / 2) outsleep_timeout();
      for (int i = dice_.below(operations); i > 0; --i) world_.change();
      if (restricts_ && dice_.chance(3)) interest_.change();
      if (restricts_ && dice_.chance(100)) interest_.change_predicate();
      world_.move(moving);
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
    for (int i = dice_.chance(2) ? 70 : 3; i > 0; --i) step();
    CHECK(server_.stats().total().updates_sent == updates);
  }

  /// After settle(): something goes wrong for a while, and a second after it ends every mirror is fresh again.
  void suffer_and_recover() {
    const int kind = dice_.below(3);
    const int ticks = 20 + dice_.below(dice_.chance(3) ? 400 : 100);
    CAPTURE(kind);
    CAPTURE(ticks);
    if (kind == 0)
      network_.set_conditions({.latency = 20ms, .loss = 0.5 + dice_.below(50) / 100.0, .seed = dice_.roll()});
    for (Player& player : players_) player.asleep = kind == 1 ? ticks : 0;
    const auto play = [&](int count, bool server_stalls) {
      for (; count > 0; --count) {
        if (server_stalls) {
          poll_players();
          continue;
        }
        if (dice_.chance(2)) world_.change();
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
    happenings_.returns = world_.returns();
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

  LinkConditions any_link() {
    if (terrible_)
      return {.latency = 1s, .jitter = 1ms * dice_.below(200), .loss = 0.25, .duplicate = 0.25, .seed = dice_.roll()};
    if (dice_.chance(4)) return {};
    const auto latency = 1ms * dice_.below(dice_.chance(6) ? 800 : 120);
    return {latency, latency * dice_.below(100) / 100, dice_.below(45) / 100.0, dice_.below(30) / 100.0, dice_.roll()};
  }

  void disturb_players() {
    if (players_.size() < 2 || (players_.size() < 5 && dice_.chance(4))) {
      Player& player = players_.emplace_back(
          game_, ClientOptions{.network = &network_, .connect_timeout = 60s, .timeout = 4s}, dice_.chance(2));
      player.link = network_.links();
      network_.set_conditions(player.link, any_link());
      REQUIRE(player.client.connect("127.0.0.1:7777"));
      return;
    }
    const auto player = std::next(players_.begin(), dice_.below(static_cast<int>(players_.size())));
    if (player->client.state() == ClientState::connecting) return;
    switch (dice_.below(8)) {
      case 0:
        players_.erase(player);
        break;
      case 1:
        player->asleep = dice_.below(dice_.chance(3) ? 200 : 20);
        break;
      case 2:
        network_.set_conditions(player->link, {.loss = 1});
        break;
      case 3:
        server_.pacing().set_budget(player->client.id(), dice_.chance(2) ? 3000 + dice_.below(20'000) : 1'000'000);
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

  Dice dice_;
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
  Entity* beacon_;  // Everyone sees it.
  std::map<ClientId, Tick> held_until_;
  reference::Rules rules_;
  RandomWorld world_{dice_, game_, server_, rules_, restricts_};
  RandomRules interest_{dice_, game_, server_, world_, rules_};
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

}  // namespace tandem::random_game
