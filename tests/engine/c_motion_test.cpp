#include <tandem/motion.hpp>

#include "engine/c_stage.hpp"

namespace tandem::test {
namespace {

/// A hero who walks along x and throws a ball, which a simulation moves and destroys.
struct CGame : CStage {
  CGame() {
    const std::array fields{tandem_input_field{c_float(0)}, tandem_input_field{c_bool(false), 0, 1}};
    const tandem_controls_info steering{"hero", fields.data(), 2, 0, 0, callback<&CGame::steer>, this};
    OK(tandem_controls_create(context, schema, &steering, &controls));
    const std::array types{"hero", "ball"};
    const tandem_simulation_info moving{
        types.data(), &controls, 2, 1, callback<&CGame::move>, callback<&CGame::restore>, this};
    tandem_handle simulation = 0;
    OK(tandem_simulation_create(context, schema, &moving, &simulation));
    OK(tandem_inputs_create(context, server, controls, nullptr, 0, &inputs));
    OK(tandem_simulator_create(context, server, simulation, &simulator));
    OK(tandem_prediction_create(context, client, controls, nullptr, 0, &prediction));
    OK(tandem_prediction_smooth(context, prediction, place, nullptr));
    OK(tandem_view_create(context, client, nullptr, 0, &view));
    OK(tandem_view_add(context, view, place, nullptr));
    OK(tandem_view_add_prediction(context, view, prediction));
    OK(set(hero, place, c_vec3(0)));
    OK(tandem_inputs_give(context, inputs, hero, player));
    play(90);
    REQUIRE(steered == hero);
  }

  template <auto Method>
  static void callback(void* user, const tandem_step* step) {
    (static_cast<CGame*>(user)->*Method)(*step);
  }
  void shift(const tandem_step& step, tandem_entity entity, float speed) const {
    const tandem_value to = c_vec3(x_in(step.world, entity) + speed * static_cast<float>(step.seconds));
    OK(tandem_set(context, step.world, entity, place, &to));
  }
  void steer(const tandem_step& step) {
    if (in_step) in_step(step);
    shift(step, step.entity, step.input[0].as.float32);
    if (step.input[1].as.boolean == 0) return;
    tandem_entity ball = 0;
    OK(tandem_step_spawn(context, step.world, "ball", step.entity, &ball));
    const tandem_value from = c_vec3(0);
    OK(tandem_set(context, step.world, ball, place, &from));
    std::int32_t is_first = 0;
    OK(tandem_step_once(context, step.world, "throw", step.entity, &is_first));
    sounds += step.runner == prediction ? is_first : 0;
  }
  void move(const tandem_step& step) const {
    for (const tandem_entity ball : list(step.world, "ball")) {
      shift(step, ball, 10);
      if (x_in(step.world, ball) > 20) OK(tandem_destroy(context, step.world, ball));
    }
  }
  void restore(const tandem_step& step) { restores += step.runner == simulator ? 1 : 0; }

  float x_in(tandem_handle world, tandem_entity entity) const { return get(world, entity, place).as.vector[0]; }
  void play(int frames, float walk = 0, bool throws = false) {
    for (int frame = 0; frame < frames; ++frame) {
      OK(tandem_inputs_apply(context, inputs, after_step, this));
      OK(tandem_simulator_step(context, simulator));
      step(client);
      const std::array input{c_float(walk), c_bool(throws)};
      OK(tandem_prediction_update(context, prediction, input.data(), input.size(), view, &steered));
      for (const tandem_notice& notice : poll(view)) told.push_back(notice.type);
    }
  }

  tandem_property place = add({.name = "place", .precision = 0.01, .kind = TANDEM_VEC3});
  tandem_handle controls = 0, inputs = 0, simulator = 0, prediction = 0, view = 0;
  tandem_entity hero = spawn("hero"), steered = 0;
  tandem_after_step after_step = nullptr;
  std::function<void(const tandem_step&)> in_step;
  std::vector<std::int32_t> told;
  int sounds = 0, restores = 0;
};

struct Aim {
  float yaw = 0;
  std::int8_t zoom = 3;
  void serialize(auto& fields) { fields(yaw, zoom); }
};
struct NestedKeys {
  Aim aim;
  Click fire;
  void serialize(auto& fields) { fields(aim, fire); }
};

}  // namespace

TEST_CASE_FIXTURE(CGame, "C predicts a player and a spawn, and its view tells of each thing once") {
  play(1, 5);
  CHECK(x_in(view, hero) > 0);
  CHECK(x_in(prediction, hero) == x_in(view, hero));
  CHECK(x_in(server, hero) == 0);

  told.clear();
  restores = 0;
  play(1, 5, true);
  CHECK(list(view, "ball").size() == 1);
  CHECK(list(client, "ball").empty());
  play(120);
  CHECK(told == std::vector<std::int32_t>{TANDEM_ON_CREATED, TANDEM_ON_CONFIRMED, TANDEM_ON_DESTROYED});
  CHECK(sounds == 1);
  CHECK(restores == 2);
  CHECK(x_in(view, hero) == doctest::Approx(x_in(server, hero)).epsilon(0.01));
  CHECK(stat(prediction, "pending").as.uint64 > 0);

  OK(tandem_inputs_take(context, inputs, hero));
  play(30);
  CHECK(steered == 0);
}

TEST_CASE_FIXTURE(CGame, "a view shows any property at its moment, and a rewind shows the server what it drew") {
  const tandem_entity deer = spawn("deer");
  const tandem_teleports each_change{.beyond = -1};
  OK(tandem_view_add(context, view, name, nullptr));
  OK(tandem_view_add(context, view, health, &each_change));
  tandem_handle rewind = 0;
  OK(tandem_rewind_create(context, server, nullptr, 0, &rewind));
  OK(tandem_rewind_add(context, rewind, place, nullptr));
  CHECK(tandem_rewind_add(context, rewind, name, nullptr) == TANDEM_WRONG_TYPE);
  for (int tick = 0; tick < 60; ++tick) {
    OK(set(deer, place, c_vec3(static_cast<float>(tick))));
    OK(set(deer, health, c_int(10 * tick)));
    OK(set(deer, name, c_text(std::to_string(10 * tick))));
    play(1);
  }
  std::array<float, 3> drawn{};
  OK(tandem_read(context, view, place, TANDEM_VEC3, &deer, 1, drawn.data(), nullptr));
  CHECK(drawn[0] < x_in(client, deer));
  CHECK(text_of(get(view, deer, name)) == std::to_string(get(view, deer, health).as.int32));
  CHECK(get(view, deer, health).as.int32 < get(client, deer, health).as.int32);
  CHECK(tandem_remove(context, view, deer, name) == TANDEM_READ_ONLY);

  double moment = 0;
  OK(tandem_view_moment(context, view, &moment));
  OK(tandem_rewind_to(context, rewind, player, moment));
  CHECK(x_in(rewind, deer) == doctest::Approx(drawn[0]).epsilon(0.001));
  OK(tandem_release(context, server));
  CHECK(list(rewind).empty());
}

TEST_CASE_FIXTURE(CGame, "a step cannot pull the ground from under itself, or change what it does not step") {
  const tandem_entity rock = spawn("rock");
  OK(set(rock, health, c_int(7)));
  play(30);
  tandem_handle world = 0;
  in_step = [&](const tandem_step& step) {
    world = step.world;
    CHECK(get(world, rock, health).as.int32 == 7);
    CHECK(tandem_remove(context, world, rock, health) == TANDEM_READ_ONLY);
    for (const tandem_status status :
         {tandem_release(context, step.runner), tandem_release(context, client), tandem_server_tick(context, server),
          tandem_poll(context, view, nullptr, nullptr), tandem_simulator_step(context, simulator)})
      CHECK(status == TANDEM_INVALID_STATE);
  };
  play(2);
  tandem_value value{};
  CHECK(tandem_get(context, world, hero, place, &value) == TANDEM_INVALID_STATE);
  CHECK(tandem_release(context, world) == TANDEM_INVALID_ARGUMENT);

  const std::array wrong{c_text("left"), c_bool(false)};
  CHECK(tandem_prediction_update(context, prediction, wrong.data(), 2, 0, nullptr) == TANDEM_WRONG_TYPE);
  CHECK(tandem_prediction_update(context, prediction, wrong.data(), 1, 0, nullptr) == TANDEM_INVALID_ARGUMENT);
  CHECK(tandem_prediction_update(context, view, wrong.data(), 2, 0, nullptr) == TANDEM_BAD_HANDLE);
}

TEST_CASE_FIXTURE(CGame, "a reply that was put off can be given after a step") {
  static tandem_handle responder = 0;
  const auto put_off = [](void* user, const tandem_notice*) {
    tandem_defer(static_cast<tandem_context*>(user), &responder);
  };
  OK(tandem_server_handle(context, server, "aim", 0, put_off, context));
  after_step = [](void* user, tandem_entity, const tandem_value*, std::size_t, double) {
    if (responder == 0) return;
    CHECK(tandem_reply_later(static_cast<CGame*>(user)->context, std::exchange(responder, 0), nullptr, 0) == TANDEM_OK);
    ++static_cast<CGame*>(user)->sounds;
  };
  const tandem_message aim{.name = "aim"};
  OK(tandem_client_ask(context, client, &aim, 0, 1));
  play(60);
  CHECK(sounds == 1);
}

TEST_CASE_FIXTURE(CStage, "an input that C describes has the layout of the same one in C++") {
  const auto declare = [&](const std::string& called, std::vector<tandem_input_field> fields, bool is_bare = false) {
    const tandem_controls_info info{called.c_str(), fields.data(), static_cast<std::uint32_t>(fields.size()), 0,
                                    is_bare};
    tandem_handle controls = 0;
    if (tandem_controls_create(context, schema, &info, &controls) != TANDEM_OK) return std::string("refused");
    tandem_property layout = 0;
    tandem_property_info described{};
    OK(tandem_schema_find(context, schema, ("tandem." + called + ".layout").c_str(), &layout));
    OK(tandem_schema_describe(context, schema, layout, &described));
    return text_of(described.default_value);
  };
  CHECK(declare("a", {{{TANDEM_STRUCT, 2, {}}}, {c_float(0)}, {c_int(3), 8}, {c_bool(false), 0, 1}}) ==
        detail::layout_of<NestedKeys>().bytes);
  CHECK(declare("b", {{c_float(0)}}, true) == detail::layout_of<float>().bytes);
  CHECK(declare("c", {{{TANDEM_STRUCT, 2, {}}}, {c_float(0)}}) == "refused");
  CHECK(declare("c", {{c_text("text")}}) == "refused");
  CHECK(declare("c", {{c_float(0), 0, 1}}) == "refused");
  CHECK(declare("c", {{c_int(300), 8}}) == "refused");
  CHECK(declare("c", std::vector<tandem_input_field>(33, {c_float(0)})) == "refused");
}

}  // namespace tandem::test
