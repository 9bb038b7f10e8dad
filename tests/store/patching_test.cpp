// Random games in which edits of the world file, play, renames, stops and crashes take turns. A model of the rules says
// what each start must give.

#include <random>

#include "store/support/patches.hpp"

namespace {

class PatchGame : Patches {
 public:
  explicit PatchGame(std::uint64_t seed) : random_(seed) { options.save_interval = 1h; }

  void play(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      INFO("round ", round);
      for (std::uint64_t edits = below(6); edits > 0; --edits) edit_file();
      std::ranges::shuffle(lines_, random_);
      const std::string world = text();
      INFO(world);
      if (one_in(3)) REQUIRE(check(world).find("error") == std::string::npos);
      if (one_in(3)) crash(run(world));
      Host& host = run(world);
      compare(host);
      for (std::uint64_t moves = below(6); moves > 0; --moves) act(host);
      save(host);
      one_in(2) ? stop(host) : crash(host);
      for (Line& line : lines_) line.saved = line.stated;
      saved_default_ = default_;
      was_.clear();
    }
  }

 private:
  /// An entry of the file, and what play has made of it.
  struct Line {
    std::string name;
    std::uint64_t id = 0;
    int stated = 0;
    std::optional<int> saved{};  ///< What the file stated at the last start.
    int gold = 0;
    int health = 0;
    bool destroyed = false;
    EntityId entity{};
  };

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }

  void edit_file() {
    const int unused = ++numbers_;
    if (lines_.empty() || one_in(3)) {
      lines_.push_back({"npc " + std::to_string(unused), one_in(2) ? unused + 0U : 0U, unused});
    } else if (one_in(5)) {
      lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(below(lines_.size())));
    } else if (one_in(5)) {
      default_ = unused;
    } else if (one_in(4) && was_.empty()) {
      was_ = std::exchange(gold_, "gold" + std::to_string(unused));
    } else {
      lines_[below(lines_.size())].stated = unused;
    }
  }

  std::string text() const {
    std::string world = "properties.name = 'string'\nproperties.health = 'int32'\n";
    world += "properties." + gold_ + " = { type = 'int32', was = '" + was_ + "' }\n";
    world += "types.npc.properties.health = " + std::to_string(default_) + "\n";
    world += "[[entities]]\nid = 100000\n";  // So that the zone is never empty.
    for (const Line& line : lines_) {
      world += "[[entities]]\ntype = 'npc'\n" + (line.id != 0 ? "id = " + std::to_string(line.id) + "\n" : "");
      world += "properties = { name = '" + line.name + "', " + gold_ + " = " + std::to_string(line.stated) + " }\n";
    }
    return world;
  }

  void compare(Host& host) {
    std::size_t alive = 1;
    for (Line& line : lines_) {
      INFO(line.name);
      if (line.saved != line.stated) line.gold = line.stated;
      if (!line.saved || line.health == saved_default_) line.health = default_;
      REQUIRE(all_named(host, line.name).size() == (line.destroyed ? 0 : 1));
      if (line.destroyed) continue;
      ++alive;
      const Entity& entity = named(host, line.name);
      REQUIRE(entity.get(gold_) == line.gold);
      REQUIRE(entity.get("health") == line.health);
      if (line.id != 0) REQUIRE(entity.id() == EntityId(line.id));
      if (line.entity) REQUIRE(entity.id() == line.entity);
      line.entity = entity.id();
    }
    REQUIRE(host.entities().size() == alive);
  }

  void act(Host& host) {
    Line* line = lines_.empty() ? nullptr : &lines_[below(lines_.size())];
    if (line == nullptr || line->destroyed) return;
    if (one_in(5)) {
      line->destroyed = host.entities().destroy(line->entity);
    } else if (one_in(2)) {
      REQUIRE(named(host, line->name).set(gold_, line->gold = ++numbers_));
    } else {
      REQUIRE(named(host, line->name).set("health", line->health = ++numbers_));
    }
  }

  std::mt19937_64 random_;
  std::vector<Line> lines_;
  std::string gold_ = "gold", was_;
  int default_ = 0, saved_default_ = 0;
  int numbers_ = 0;
};

void play_patch_games(std::uint64_t first_seed, std::uint64_t last_seed) {
  for (std::uint64_t seed = first_seed; seed <= last_seed; ++seed) {
    INFO("seed ", seed);
    PatchGame(seed).play(12);
  }
}

}  // namespace

TEST_CASE("through edits, renames, play and crashes, each start follows the file and keeps what play did") {
  play_patch_games(1, 5);
}

TEST_CASE("soak: 300 games of patches" * doctest::skip()) { play_patch_games(6, 305); }
