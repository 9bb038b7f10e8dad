#include <arena/arena.hpp>
#include <ball/rules.hpp>
#include <tandem/data/rules.hpp>
#include <tandem/dedicated.hpp>

namespace {

using tandem::dedicated::Game;

template <class Shared, class Rules>
class Sample final : public Game {
 public:
  tandem::Schema schema() const override { return game_.schema; }

  tandem::Result<void> start(tandem::Server& server) override {
    rules_.emplace(server, game_);
    return {};
  }

  tandem::Result<void> populate(tandem::Server& /*server*/) override {
    rules_->populate();
    return {};
  }

  void update(tandem::Server& /*server*/, double seconds) override { rules_->update(seconds); }

 private:
  Shared game_;
  std::optional<Rules> rules_;
};

/// Stops the server at its start, for a mistake at this place in the file.
class UnknownSample final : public Game {
 public:
  explicit UnknownSample(std::string place) : place_(std::move(place)) {}

  tandem::Schema schema() const override { return {}; }

  tandem::Result<void> start(tandem::Server& /*server*/) override {
    return tandem::Error{tandem::ErrorCode::invalid_argument,
                         place_ + R"(: [game] takes only sample = "arena" or sample = "ball")"};
  }

 private:
  std::string place_;
};

std::unique_ptr<Game> make_game(const tandem::dedicated::Config& config) {
  std::string sample = "arena";
  if (!config.world_file.empty()) {
    // This fails for a file that describes a world.
    const auto settings = tandem::data::load_settings(config.world_file, "game", {"server"});
    if (!settings) return tandem::dedicated::game_from_file(config.world_file);
    for (const auto& [key, value, place] : settings->values) {
      sample = value.as<std::string>().value_or("");
      if (key != "sample" || (sample != "arena" && sample != "ball")) return std::make_unique<UnknownSample>(place);
    }
  }
  if (sample == "ball") return std::make_unique<Sample<ball::Game, ball::Rules>>();
  return std::make_unique<Sample<arena::Game, arena::Rules>>();
}

}  // namespace

int main(int argc, char** argv) { return tandem::dedicated::run(argc, argv, make_game); }
