#include <tandem/motion.hpp>

#include "support/stage.hpp"

namespace tandem::test::builds {
namespace {

template <class... Fields>
struct Listed {
  std::tuple<Fields...> all;
  void serialize(auto& fields) { std::apply(fields, all); }
};

template <class Input>
void stand_still(Entity& /*entity*/, const Input& /*input*/, double /*seconds*/) {}

/// Why a client was disconnected; empty if it was not.
template <class OnServer, class OnClient>
std::string conflict_between() {
  Stage stage;
  const Controls<OnServer> servers(stage.schema, "walk", stand_still<OnServer>);
  Schema schema;
  const Controls<OnClient> own(schema, "walk", stand_still<OnClient>);
  Player& player = stage.connect_with(schema);
  const Prediction<OnClient> prediction(player, own);
  stage.step(second);
  if (player.endings.empty()) return {};
  CHECK(player.ended_as(ReasonCode::schema_conflict));
  CHECK(mentions(player.log, "controls \"walk\""));
  return player.endings[0].text;
}

TEST_CASE("inputs that differ by more than appended fields are a conflict that names the controls") {
  CHECK(mentions(conflict_between<Listed<bool, float>, Listed<float>>(),
                 "controls \"walk\": field 1 of the input is bool on the server and float on the client"));
  CHECK(mentions(conflict_between<Listed<bool, int>, Listed<bool, float>>(), "field 2 of the input is int32"));
  CHECK(mentions(conflict_between<Listed<std::int8_t>, Listed<std::int16_t>>(), "int8 on the server and int16"));
  CHECK(mentions(conflict_between<Listed<Listed<int>>, Listed<int>>(), "a struct on the server"));
  CHECK(mentions(conflict_between<float, Vec2>(), "float on the server and vec2"));
  CHECK(conflict_between<Listed<float, Listed<bool>>, Listed<float>>().empty());
}

}  // namespace
}  // namespace tandem::test::builds
