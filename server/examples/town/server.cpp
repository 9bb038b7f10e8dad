// The patched town as a game in C++, which keeps its content in a file. It can go on from the store of town.toml:
//   example-town town-patched.toml --store town.db

#include <tandem/dedicated.hpp>

namespace {

using namespace tandem;

class Town final : public dedicated::Game {
 public:
  explicit Town(std::string file) : file_(std::move(file)) {}

  Schema schema() const override {
    Schema schema;
    schema.add<std::uint32_t>("coins", {.audience = Audience::owner, .was = "gold"});
    return schema;
  }

  Result<void> start(Server& server) override {
    Result<void> loaded = data::load_schema(server.entities().schema(), file_, {.other_keys = {"player"}});
    if (!loaded) return loaded;
    Result<std::vector<EntityRow>> rows = data::read_entities(server.entities(), file_);
    if (!rows) return rows.error();
    Result<dedicated::Content> content = dedicated::Content::make(server, *rows);
    if (!content) return content.error();
    content_ = *std::move(content);
    return {};
  }

  dedicated::Content* content() override { return &*content_; }

 private:
  std::string file_;
  std::optional<dedicated::Content> content_;
};

}  // namespace

int main(int argc, char** argv) {
  return dedicated::run(argc, argv,
                        [](const dedicated::Config& config) { return std::make_unique<Town>(config.world_file); });
}
