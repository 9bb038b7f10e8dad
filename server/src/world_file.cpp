#include <tandem/data/load.hpp>
#include <tandem/dedicated.hpp>

namespace tandem::dedicated {
namespace {

class WorldFile final : public Game {
 public:
  explicit WorldFile(std::string path) : path_(std::move(path)) {}

  Schema schema() const override { return {}; }

  Result<void> start(Server& server) override {
    const auto loaded = data::load_world(server.entities(), path_);
    return loaded ? Result<void>() : loaded.error();
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Game> game_from_file(const std::string& world_file) { return std::make_unique<WorldFile>(world_file); }

}  // namespace tandem::dedicated
