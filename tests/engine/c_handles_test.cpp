#include <tandem/ticket.hpp>

#include "engine/c_stage.hpp"

namespace tandem::test {

TEST_CASE("a null context, or one of another ABI, is an error") {
  tandem_context* const context = tandem_open(TANDEM_ABI_VERSION + 1);
  tandem_handle schema = 0;
  CHECK(context == nullptr);
  CHECK(tandem_schema_create(context, &schema) == TANDEM_BAD_HANDLE);
  CHECK(mentions(tandem_last_error(context), "TANDEM_ABI_VERSION"));
  tandem_close(context);
}

TEST_CASE_FIXTURE(CStage, "a handle that is zero, stale, foreign or of the wrong sort is an error") {
  CHECK(tandem_server_tick(context, 0) == TANDEM_BAD_HANDLE);
  CHECK(complains_of("zero"));
  CHECK(tandem_server_tick(context, client) == TANDEM_BAD_HANDLE);
  CHECK(complains_of("something else"));
  CHECK(tandem_poll(context, schema, nullptr, nullptr) == TANDEM_BAD_HANDLE);
  CHECK(tandem_read_interpolated(context, server, position, TANDEM_VEC3, nullptr, 0, nullptr, nullptr) ==
        TANDEM_BAD_HANDLE);
  CHECK(tandem_release(context, ~tandem_handle{0}) == TANDEM_BAD_HANDLE);

  const CStage other;
  CHECK(tandem_server_tick(context, other.server) == TANDEM_BAD_HANDLE);
  CHECK(set(spawn(), other.health, c_int(1)) == TANDEM_INVALID_ARGUMENT);

  const tandem_handle stale = client;
  OK(tandem_release(context, client));
  OK(tandem_client_create(context, schema, nullptr, &client));  // It takes the same place in the table.
  CHECK(tandem_client_disconnect(context, stale) == TANDEM_BAD_HANDLE);
  CHECK(complains_of("released"));
  CHECK(tandem_release(context, stale) == TANDEM_BAD_HANDLE);
  OK(tandem_client_disconnect(context, client));
}

TEST_CASE_FIXTURE(CStage, "endpoints outlive the handles of their schema and network") {
  OK(tandem_release(context, schema));
  OK(tandem_release(context, network));
  OK(set(spawn(), health, c_int(1)));
  OK(tandem_client_disconnect(context, client));
  OK(tandem_client_connect(context, client, Stage::address, nullptr));
  OK(tandem_poll(context, client, nullptr, nullptr));
}

TEST_CASE_FIXTURE(CStage, "a null pointer or an unknown constant is an error") {
  const tandem_entity orc = spawn();
  const tandem_value value = c_int(1);
  const tandem_field nameless{nullptr, value};
  const tandem_message message{.name = "hello"};
  const tandem_message by_pigeon{.name = "hello", .delivery = 256};
  const tandem_property_info unnamed{.kind = TANDEM_INT32};
  const tandem_notice* notices = nullptr;
  std::uint64_t number = 0;
  std::size_t count = 0;
  const tandem_status statuses[] = {
      tandem_schema_create(context, nullptr),
      tandem_schema_add(context, schema, nullptr, &number),
      tandem_schema_add(context, schema, &unnamed, &number),
      tandem_schema_find(context, schema, nullptr, &number),
      tandem_schema_find(context, schema, "health", nullptr),
      tandem_schema_list(context, schema, nullptr, 1, &count),
      tandem_schema_describe(context, schema, health, nullptr),
      tandem_network_create(context, 0, 0, nullptr),
      tandem_server_create(context, schema, nullptr, nullptr),
      tandem_server_listen(context, server, nullptr, nullptr),
      tandem_server_disconnect(context, server, player, 3, nullptr),
      tandem_client_create(context, schema, nullptr, nullptr),
      tandem_client_connect(context, client, nullptr, nullptr),
      tandem_client_describe(context, client, nullptr),
      tandem_poll(context, client, &notices, nullptr),
      tandem_observe(context, client, 0),
      tandem_create(context, server, nullptr, nullptr, 0, nullptr),
      tandem_create(context, server, "orc", nullptr, 1, nullptr),
      tandem_create(context, server, "orc", &nameless, 1, nullptr),
      tandem_describe(context, server, orc, nullptr),
      tandem_list(context, server, nullptr, 0, &number, 1, nullptr),
      tandem_get(context, server, orc, health, nullptr),
      tandem_set(context, server, orc, health, nullptr),
      set(orc, name, {TANDEM_STRING, 1, {.text = nullptr}}),
      set(orc, health, {256 + TANDEM_INT32, 0, {}}),
      tandem_edit(context, server, orc, health, TANDEM_INSERT, nullptr, &value),
      tandem_edit(context, server, orc, health, 256, &value, &value),
      tandem_read(context, server, health, TANDEM_INT32, nullptr, 1, &number, nullptr),
      tandem_read(context, server, health, TANDEM_INT32, &orc, 1, nullptr, nullptr),
      tandem_write(context, server, health, TANDEM_INT32, &orc, 1, nullptr),
      tandem_client_send(context, client, nullptr, 0),
      tandem_client_ask(context, client, &by_pigeon, 0, 0),
      tandem_client_subscribe(context, client, nullptr),
      tandem_server_send(context, server, &message, 256, 0),
      tandem_server_handle(context, server, nullptr, 0, nullptr, nullptr),
  };
  for (std::size_t call = 0; call < std::size(statuses); ++call) {
    CAPTURE(call);
    CHECK(statuses[call] == TANDEM_INVALID_ARGUMENT);
  }
}

TEST_CASE_FIXTURE(CStage, "a callback cannot pull its server away, and what it throws stays inside") {
  const auto meddle = [](void* user, const tandem_notice*) {
    const auto& stage = *static_cast<CStage*>(user);
    CHECK(tandem_release(stage.context, stage.server) == TANDEM_INVALID_STATE);
    CHECK(tandem_poll(stage.context, stage.server, nullptr, nullptr) == TANDEM_INVALID_STATE);
    CHECK(tandem_server_tick(stage.context, stage.server) == TANDEM_INVALID_STATE);
    CHECK(tandem_server_handle(stage.context, stage.server, "meddle", 0, nullptr, nullptr) == TANDEM_OK);
    throw std::runtime_error("oops");
  };
  const tandem_message command{.name = "meddle"};
  OK(tandem_server_handle(context, server, "meddle", 0, meddle, static_cast<CStage*>(this)));
  OK(tandem_client_send(context, client, &command, 0));
  tandem_status status = TANDEM_OK;
  for (int tick = 0; tick < 10 * second && status == TANDEM_OK; ++tick) {
    OK(tandem_poll(context, client, nullptr, nullptr));
    OK(tandem_server_tick(context, server));
    OK(tandem_network_advance(context, network, 33));
    status = tandem_poll(context, server, nullptr, nullptr);
  }
  CHECK(status == TANDEM_INTERNAL);
  CHECK(complains_of("oops"));
  CHECK(tandem_reply(context, nullptr, 0) == TANDEM_INVALID_STATE);
  const tandem_entity orc = spawn();
  CHECK(await(client, TANDEM_ON_CREATED).entity == orc);
}

TEST_CASE_FIXTURE(CStage, "keys and tickets pass as text") {
  const auto server_key = ServerSecretKey::generate();
  const auto ticket_key = TicketSecretKey::generate();
  const std::string secret = server_key.text();
  const std::string signer = ticket_key.public_key().text();
  tandem_server_options options{.network = network, .key = "nonsense", .ticket_key = signer.c_str(), .tick_rate = 20};
  OK(tandem_release(context, server));
  CHECK(tandem_server_create(context, schema, &options, &server) != TANDEM_OK);
  options.key = secret.c_str();
  OK(tandem_server_create(context, schema, &options, &server));
  OK(tandem_server_listen(context, server, "127.0.0.1:7778", nullptr));
  CHECK(await(client, TANDEM_ON_DISCONNECTED).code == int(ReasonCode::server_closed));

  OK(tandem_client_connect(context, client, "127.0.0.1:7778", nullptr));
  CHECK(await(client, TANDEM_ON_DISCONNECTED).code == int(ReasonCode::ticket_required));
  const std::string ticket = *mint_ticket(ticket_key, {UserId(42), server_key.public_key()});
  OK(tandem_client_connect(context, client, "127.0.0.1:7778", ticket.c_str()));
  const tandem_notice arrival = await(server, TANDEM_ON_CONNECTED);
  CHECK(arrival.number == 42);

  await(client, TANDEM_ON_SYNCED);
  tandem_client_info info{};
  OK(tandem_client_describe(context, client, &info));
  CHECK(info.state == TANDEM_CONNECTED);
  CHECK(info.synced == 1);
  CHECK(info.id == arrival.client);
  CHECK(info.tick_rate == 20);

  OK(tandem_server_disconnect(context, server, arrival.client, 1001, "bed time"));
  const tandem_notice ending = await(client, TANDEM_ON_DISCONNECTED);
  CHECK(ending.code == 1001);
  CHECK(std::string(ending.text) == "bed time");
}

}  // namespace tandem::test
