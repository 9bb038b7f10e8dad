// Random games between two builds, over a bad link. Every struct follows from its number, so whoever gets one can tell
// whether it is whole.

#include <random>

#include <tandem/motion.hpp>

#include "builds/builds.hpp"
#include "support/stage.hpp"

namespace tandem::test::builds {

template <int build>
struct Stick {
  float x = 0;
  bool pressed = true;

  void serialize(auto& fields, std::uint32_t version) {
    fields(x);
    if (version >= 3) fields(pressed);
  }
  bool operator==(const Stick&) const = default;
};

}  // namespace tandem::test::builds

CEREAL_CLASS_VERSION(tandem::test::builds::Stick<3>, 3)

namespace tandem::test::builds {
namespace {

template <int build>
struct Pad {
  Stick<build> stick;
  int number = 0;
  double throttle = 0.5;

  void serialize(auto& fields) {
    fields(stick, number);
    if constexpr (build >= 2) fields(throttle);
  }
  bool operator==(const Pad&) const = default;
};

template <int build>
Pad<build> pad(int number, int known = build) {
  return {{static_cast<float>(number), known < 3 || number % 2 == 0}, number, known < 2 ? 0.5 : number};
}

template <int build>
struct Side : Properties<build> {
  Key<int> steps = this->schema.template add<int>("steps");
  Controls<Pad<build>> controls{this->schema, "pad", [this](Entity& entity, const Pad<build>&, double) {
                                  entity.set(steps, entity.get(steps) + 1);
                                }};
  Command<Item<build>, Item<build>> trade{"trade"};
  Event<Item<build>> loot{"loot"};
};

template <int on_server, int on_client>
class Match {
 public:
  explicit Match(unsigned seed)
      : random_(seed), network_({.latency = 40ms, .jitter = 30ms, .loss = 0.15, .duplicate = 0.05, .seed = seed}) {
    REQUIRE(server_.listen(Stage::address));
    REQUIRE(client_.connect(Stage::address));
    server_.on_connected([this](ClientId client) { inputs_.give(hero_, client); });
    server_.messages().on(there_.trade, [this](const Request&, const Item<on_server>& offer) {
      commands_.got.push_back(number_of(offer));
      return item<on_server>(offer.number + 1);
    });
    client_.messages().on(here_.loot, [this](const Item<on_client>& loot) { events_.got.push_back(number_of(loot)); });
    for (int tick = 0; !client_.synced(); ++tick, step()) REQUIRE(tick < 60 * second);
  }

  void play() {
    for (int tick = 0; tick < 150; ++tick, step()) {
      act_on_server(below(1000));
      act_on_client(below(1000));
    }
    network_.set_conditions(0, {});
    for (int tick = 0; tick < 5 * second; ++tick) step();

    for (const Tally* tally : {&commands_, &replies_, &events_}) {
      CHECK(!tally->sent.empty());
      CHECK(tally->got == tally->sent);
    }
    CHECK(numbers_in(copy(), here_) == numbers_in(hero_, there_));
    CHECK(number_of(hero_.get(there_.wish)) == wished_);
    CHECK(hero_.get(there_.steps) > 150);
    CHECK(client_.stats().desyncs == 0);
    CHECK(errors_ == Lines{});
  }

 private:
  static constexpr int shared = std::min(on_server, on_client);

  struct Tally {
    std::vector<int> sent, got;
  };

  template <int build>
  static int number_of(const Item<build>& got, int known = shared) {
    REQUIRE(got == item<build>(got.number, known));
    return got.number;
  }

  template <int build>
  static std::map<std::string, int> numbers_in(const Entity& entity, const Side<build>& side) {
    std::map<std::string, int> numbers;
    if (entity.has(side.hand)) numbers["hand"] = number_of(entity.get(side.hand), on_server);
    for (const Item<build>& each : entity.get(side.bag))
      numbers.emplace("bag " + std::to_string(numbers.size()), number_of(each, on_server));
    for (const auto& [key, each] : entity.get(side.bank))
      numbers["bank " + std::to_string(key)] = number_of(each, on_server);
    return numbers;
  }

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  Entity& copy() { return *client_.entities().find(hero_.id()); }

  void act_on_server(int number) {
    const Item<on_server> made = item<on_server>(number);
    auto bag = hero_.edit(there_.bag);
    const auto place = static_cast<std::size_t>(below(6));
    switch (below(6)) {
      case 0:
        REQUIRE(hero_.set(there_.hand, made));
        break;
      case 1:
        REQUIRE((place < bag.size() ? bag.set(place, made) : bag.push_back(made)));
        break;
      case 2:
        REQUIRE((place < bag.size() ? bag.erase(place) : bag.insert(0, made)));
        break;
      case 3:
        REQUIRE(hero_.edit(there_.bank).set(below(5), made));
        break;
      case 4:
        REQUIRE(hero_.edit(there_.bank).erase(below(5)));
        break;
      default:
        REQUIRE(server_.messages().send(To::everyone(), there_.loot, made));
        events_.sent.push_back(number);
    }
  }

  void act_on_client(int number) {
    const Item<on_client> made = item<on_client>(number);
    const int choice = below(6);
    pressed_ = number;
    if (choice == 0) REQUIRE(copy().set(here_.wish, item<on_client>(wished_ = number)));
    if (choice == 1 || choice == 2) commands_.sent.push_back(number);
    if (choice == 1) REQUIRE(client_.messages().send(here_.trade, made));
    if (choice != 2) return;
    replies_.sent.push_back(number + 1);
    REQUIRE(client_.messages().ask(here_.trade, made, {}, [this](const Result<Item<on_client>>& reply) {
      REQUIRE(reply);
      replies_.got.push_back(number_of(*reply));
    }));
  }

  void step() {
    server_.poll();
    inputs_.apply(
        [](Entity&, const Pad<on_server>& got, Moment) { REQUIRE(got == pad<on_server>(got.number, shared)); });
    server_.tick();
    network_.advance(33'333us);
    client_.poll();
    prediction_.update(pad<on_client>(pressed_));
    if (client_.synced()) numbers_in(copy(), here_);
  }

  std::mt19937 random_;
  Side<on_server> there_;
  Side<on_client> here_;
  Lines errors_;
  LogCallback log_ = [this](LogLevel level, std::string_view line) {
    if (level == LogLevel::error) errors_.emplace_back(line);
  };
  MemoryNetwork network_;
  Server server_{there_.schema, {.network = &network_, .log = log_}};
  Client client_{here_.schema, {.network = &network_, .log = log_}};
  Inputs<Pad<on_server>> inputs_{server_, there_.controls};
  Prediction<Pad<on_client>> prediction_{client_, here_.controls};
  Entity& hero_ = server_.entities().create("hero");
  Tally commands_, replies_, events_;
  int wished_ = 0;
  int pressed_ = 0;
};

void play_matches(unsigned first_seed, unsigned count) {
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    Match<1, 3>(seed).play();
    Match<3, 1>(seed).play();
  }
}

TEST_CASE("random games between two builds lose no member that both know") { play_matches(1, 3); }

TEST_CASE("soak: many random games between two builds" * doctest::skip()) { play_matches(1000, 100); }

}  // namespace
}  // namespace tandem::test::builds
