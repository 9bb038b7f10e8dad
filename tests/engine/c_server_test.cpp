#include <set>

#include "engine/c_stage.hpp"

namespace tandem::test {

TEST_CASE_FIXTURE(CStage, "options are passed by name, and a wrong one is named") {
  const auto create = [&](const tandem_field& option) {
    const tandem_server_options options{.network = network, .tick_rate = 60};
    return tandem_server_create_with(context, schema, &options, &option, 1, &server);
  };
  CHECK(create({"send_rat", c_int(20)}) == TANDEM_INVALID_ARGUMENT);
  CHECK((complains_of("send_rat") && complains_of("send_rate, threads")));
  CHECK(create({"send_rate", c_text("20")}) == TANDEM_WRONG_TYPE);
  CHECK(create({"max_clients", c_int(-1)}) == TANDEM_OUT_OF_RANGE);
  CHECK(create({"threads", {TANDEM_INT64, 0, {.int64 = std::int64_t{1} << 32}}}) == TANDEM_OUT_OF_RANGE);

  OK(create({"send_rate", c_int(20)}));
  OK(tandem_server_listen(context, server, "127.0.0.1:7778", nullptr));
  OK(tandem_client_disconnect(context, client));
  OK(tandem_client_connect(context, client, "127.0.0.1:7778", nullptr));
  player = await(server, TANDEM_ON_CONNECTED).client;
  CHECK(stat(server, "send_rate", player).as.int32 == 20);
  OK(tandem_server_set_send_rate(context, server, player, 10));
  OK(tandem_server_set_time_scale(context, server, 0.5));
  settle();
  CHECK(stat(server, "send_rate", player).as.int32 == 10);
  CHECK(stat(client, "time_scale").as.float64 == 0.5);
  CHECK(stat(client, "bytes_received").as.uint64 > 0);
}

TEST_CASE_FIXTURE(CStage, "a type has defaults and a parent, and an entity can ride or stay local") {
  const tandem_field sturdy{"health", c_int(250)};
  const tandem_type_info monster{.name = "monster", .defaults = &sturdy, .default_count = 1};
  const tandem_type_info troll{.name = "troll", .parent = "monster"};
  OK(tandem_schema_add_type(context, schema, &monster));
  OK(tandem_schema_add_type(context, schema, &troll));
  CHECK(tandem_schema_add_type(context, schema, &troll) == TANDEM_ALREADY_EXISTS);
  tandem_property parent = 0;
  OK(tandem_schema_allow_attachment(context, schema, position, 0, &parent));

  const tandem_entity rider = spawn("troll");
  const tandem_entity cart = spawn("cart");
  OK(set(rider, position, c_vec3(1)));
  OK(set(rider, parent, {TANDEM_ENTITY, 0, {.entity = cart}}));
  OK(set(cart, position, c_vec3(10)));
  settle();
  std::int32_t is_monster = 0;
  OK(tandem_is_a(context, client, rider, "monster", &is_monster));
  CHECK(is_monster == 1);
  CHECK(get(client, rider, health).as.int32 == 250);
  CHECK(get(client, rider, position).as.vector[0] == 1);
  tandem_value placed{};
  OK(tandem_get_in_world(context, client, rider, position, &placed));
  CHECK(placed.as.vector[0] == 11);

  tandem_entity spark = 0;
  OK(tandem_create_local(context, client, "troll", nullptr, 0, &spark));
  CHECK(get(client, spark, health).as.int32 == 250);
  OK(tandem_destroy(context, client, spark));
}

TEST_CASE_FIXTURE(CStage, "a ticket that C minted is screened, held, admitted and redirected") {
  const char* secret = nullptr;
  const char* text = nullptr;
  OK(tandem_key_generate(context, TANDEM_TICKET_KEY, &secret, &text));
  const std::string signing = secret;
  const tandem_server_options options{.network = network, .ticket_key = text};
  OK(tandem_server_create(context, schema, &options, &server));
  OK(tandem_server_listen(context, server, "127.0.0.1:7778", nullptr));
  OK(tandem_server_screen(context, server, 1));
  const auto apply = [&] {
    OK(tandem_server_public_key(context, server, &text));
    const tandem_ticket ticket{.user = 42, .server_key = text, .data = "a\0b", .data_size = 3};
    OK(tandem_ticket_mint(context, signing.c_str(), &ticket, &text));
    OK(tandem_client_connect(context, client, "127.0.0.1:7778", text));
    const tandem_notice applicant = await(server, TANDEM_ON_APPLICANT);
    CHECK(applicant.number == 42);
    CHECK(text_of(applicant.value) == std::string("a\0b", 3));
    return applicant.client;
  };
  OK(tandem_client_disconnect(context, client));
  OK(tandem_server_reject(context, server, apply(), 1000, "banned"));
  CHECK(await(client, TANDEM_ON_DISCONNECTED).code == 1000);

  OK(tandem_server_accept(context, server, apply()));
  player = await(server, TANDEM_ON_CONNECTED).client;
  spawn();
  OK(tandem_server_hold(context, server, player, 1));
  CHECK(settle(TANDEM_ON_CREATED) == 0);
  OK(tandem_server_hold(context, server, player, 0));
  CHECK(settle(TANDEM_ON_CREATED) == 1);

  std::uint64_t user = 0;
  tandem_client_id listed = 0;
  std::size_t count = 0;
  OK(tandem_server_list_clients(context, server, &listed, 1, &count));
  OK(tandem_server_identify(context, server, listed, &user, nullptr));
  CHECK(user == 42);
  OK(tandem_server_redirect(context, server, player, Stage::address, nullptr));
  CHECK(await(server, TANDEM_ON_DISCONNECTED).code == static_cast<int>(ReasonCode::moved));
}

TEST_CASE_FIXTURE(CStage, "interest follows a watch on a point, an exception and a predicate") {
  const tandem_entity close = spawn();
  const tandem_entity distant = spawn();
  OK(set(close, position, c_vec3(0)));
  OK(set(distant, position, c_vec3(100)));
  const auto seen = [&] {
    settle();
    std::vector<tandem_entity> ids = list(client);
    std::int32_t sees = 0;
    OK(tandem_server_sees(context, server, player, distant, 0, &sees));
    CHECK(sees == std::ranges::count(ids, distant));
    return std::set(ids.begin(), ids.end());
  };
  std::array<double, 3> centre{};
  std::uint64_t watch = 0;
  OK(tandem_server_set_position(context, server, &position, 1, TANDEM_AXES_XZ));
  OK(tandem_server_watch_point(context, server, player, centre.data(), 10, &watch));
  CHECK(seen() == std::set{close});
  centre[0] = 100;
  OK(tandem_server_move_watch(context, server, watch, centre.data()));
  CHECK(seen() == std::set{distant});
  OK(tandem_server_set_visibility(context, server, close, TANDEM_TO_CLIENT, player, TANDEM_SHOWN));
  CHECK(seen() == std::set{close, distant});
  CHECK(tandem_server_set_visibility(context, server, close, TANDEM_TO_VIEWERS, 0, 0) == TANDEM_INVALID_ARGUMENT);

  struct Rule {
    CStage* stage;
    std::int32_t passes = 0;
  } rule{this};
  const auto ask = [](void* user, tandem_client_id, tandem_entity) {
    const auto& [stage, passes] = *static_cast<Rule*>(user);
    CHECK(tandem_release(stage->context, stage->server) == TANDEM_INVALID_STATE);
    return passes;
  };
  OK(tandem_server_set_predicate(context, server, ask, &rule));
  CHECK(seen() == std::set{close});
  rule.passes = 1;
  OK(tandem_server_recheck(context, server, player, 0));
  CHECK(seen() == std::set{close, distant});
}

TEST_CASE_FIXTURE(CStage, "pacing holds changes to an interval, and refuses what C++ would") {
  const tandem_entity orc = spawn();
  OK(set(orc, health, c_int(0)));
  settle();
  OK(tandem_server_set_interval(context, server, "orc", 10));
  OK(tandem_server_itemize(context, server, 1));
  OK(tandem_observe(context, client, health));
  std::ptrdiff_t changes = 0;
  for (int tick = 1; tick <= 100; ++tick) {
    OK(set(orc, health, c_int(tick)));
    changes += std::ranges::count(step(client), TANDEM_ON_CHANGED, &tandem_notice::type);
  }
  CHECK((changes >= 5 && changes <= 15));
  CHECK(stat(server, "property:health").as.uint64 > 0);
  CHECK(tandem_server_set_importance(context, server, orc, -1) != TANDEM_OK);
  CHECK(tandem_server_set_type_importance(context, server, "orc", 0) != TANDEM_OK);
  CHECK(tandem_server_set_budget(context, server, player + 1, 10'000) == TANDEM_NOT_FOUND);
  CHECK(tandem_server_spectate(context, server, player, player + 1) == TANDEM_NOT_FOUND);
  OK(tandem_server_link(context, server, &orc, 1));
}

TEST_CASE_FIXTURE(CStage, "a reply can be put off, and a command's rate limited") {
  static tandem_handle responder = 0;
  const auto put_off = [](void* user, const tandem_notice*) {
    auto* const own = static_cast<tandem_context*>(user);
    CHECK(tandem_defer(own, &responder) == TANDEM_OK);
    CHECK(tandem_reply(own, nullptr, 0) == TANDEM_INVALID_STATE);
  };
  OK(tandem_server_handle(context, server, "buy", 0, put_off, context));
  const tandem_message buy{.name = "buy"};
  const auto ask = [&] {
    OK(tandem_client_ask(context, client, &buy, 0, 1));
    CHECK(settle(TANDEM_ON_REPLY) == 0);
  };
  ask();
  const tandem_field price{"price", c_int(3)};
  OK(tandem_reply_later(context, responder, &price, 1));
  CHECK(await(client, TANDEM_ON_REPLY).fields[0].value.as.int32 == 3);
  CHECK(tandem_refuse_later(context, responder, "twice") == TANDEM_BAD_HANDLE);
  ask();
  OK(tandem_release(context, responder));
  CHECK(await(client, TANDEM_ON_REPLY).code == TANDEM_REFUSED);

  OK(tandem_server_limit_rate(context, server, "buy", 1));
  OK(tandem_server_handle(context, server, "buy", 0, put_off, context));
  for (int twice = 0; twice < 2; ++twice) OK(tandem_client_ask(context, client, &buy, 0, 1));
  CHECK(await(client, TANDEM_ON_REPLY).code == TANDEM_LIMIT_EXCEEDED);
}

TEST_CASE_FIXTURE(CStage, "a recording plays into a replay and its view") {
  const tandem_entity orc = spawn();
  const tandem_field length{"keep_last_ms", c_int(10'000)};
  tandem_handle recorder = 0;
  CHECK(tandem_recorder_create(context, server, nullptr, nullptr, 0, &recorder) == TANDEM_INVALID_ARGUMENT);
  OK(tandem_recorder_create(context, server, nullptr, &length, 1, &recorder));
  const tandem_message roar{.name = "roar"};
  for (int tick = 0; tick < 30; ++tick) {
    OK(set(orc, position, c_vec3(static_cast<float>(tick))));
    if (tick == 20) OK(tandem_server_send(context, server, &roar, TANDEM_TO_EVERYONE, 0));
    step(server);
  }
  OK(tandem_recorder_close(context, recorder));

  tandem_handle replay = 0;
  tandem_handle view = 0;
  OK(tandem_replay_create(context, schema, nullptr, 0, &replay));
  CHECK(tandem_replay_open(context, replay, "no such file") != TANDEM_OK);
  OK(tandem_view_create(context, replay, nullptr, 0, &view));
  OK(tandem_view_add(context, view, position, nullptr));
  OK(tandem_client_subscribe(context, replay, "roar"));
  OK(tandem_replay_open_recorder(context, replay, recorder));
  OK(tandem_poll(context, view, nullptr, nullptr));
  OK(tandem_replay_advance(context, replay, 10.5 / 30));
  OK(tandem_poll(context, view, nullptr, nullptr));
  CHECK(get(view, orc, position).as.vector[0] == doctest::Approx(10.5));
  OK(tandem_replay_advance(context, replay, 1));
  CHECK(std::ranges::count(poll(replay), TANDEM_ON_EVENT, &tandem_notice::type) == 1);
  OK(tandem_replay_seek(context, replay, stat(replay, "first_tick").as.uint64));
  CHECK(get(replay, orc, position).as.vector[0] <= 1);
}

}  // namespace tandem::test
