#pragma once

#include <tandem/tandem.h>

#include "support/stage.hpp"

#define OK(call) REQUIRE_MESSAGE((call) == TANDEM_OK, std::string(tandem_last_error(context)))

namespace tandem::test {

inline tandem_value c_int(std::int32_t number) { return {TANDEM_INT32, 0, {.int32 = number}}; }
inline tandem_value c_bool(bool truth) { return {TANDEM_BOOL, 0, {.boolean = static_cast<std::uint8_t>(truth)}}; }
inline tandem_value c_float(float number) { return {TANDEM_FLOAT, 0, {.float32 = number}}; }
inline tandem_value c_vec3(float x) { return {TANDEM_VEC3, 0, {.vector = {x}}}; }
inline tandem_value c_text(std::string_view text, std::uint32_t kind = TANDEM_STRING) {
  return {kind, static_cast<std::uint32_t>(text.size()), {.text = text.data()}};
}
inline std::string text_of(const tandem_value& value) { return {value.as.text, value.count}; }

/// A server and a client that are made and driven through the C API alone.
class CStage {
 public:
  CStage() {
    const auto note = [](void* lines, std::int32_t, const char* line) {
      static_cast<Lines*>(lines)->emplace_back(line);
    };
    OK(tandem_set_log(context, note, &log));
    OK(tandem_schema_create(context, &schema));
    position = add({.name = "position", .precision = 0.01, .kind = TANDEM_VEC3, .owner_writes = 1});
    health = add({.name = "health", .default_value = c_int(100), .kind = TANDEM_INT32});
    name = add({.name = "name", .kind = TANDEM_STRING});
    OK(tandem_network_create(context, 30, 0.1, &network));
    const tandem_server_options server_options{.network = network};
    const tandem_client_options client_options{.network = network};
    OK(tandem_server_create(context, schema, &server_options, &server));
    OK(tandem_client_create(context, schema, &client_options, &client));
    OK(tandem_server_listen(context, server, Stage::address, nullptr));
    OK(tandem_client_connect(context, client, Stage::address, nullptr));
    player = await(server, TANDEM_ON_CONNECTED).client;
    await(client, TANDEM_ON_SYNCED);
  }
  CStage(const CStage&) = delete;
  CStage& operator=(const CStage&) = delete;
  ~CStage() { tandem_close(context); }

  tandem_property add(const tandem_property_info& info) const {
    tandem_property property = 0;
    OK(tandem_schema_add(context, schema, &info, &property));
    return property;
  }
  tandem_entity spawn(const char* type = "orc") const {
    tandem_entity entity = 0;
    OK(tandem_create(context, server, type, nullptr, 0, &entity));
    return entity;
  }
  tandem_status set(tandem_entity entity, tandem_property property, const tandem_value& value) const {
    return tandem_set(context, server, entity, property, &value);
  }
  tandem_value get(tandem_handle endpoint, tandem_entity entity, tandem_property property) const {
    tandem_value value{};
    OK(tandem_get(context, endpoint, entity, property, &value));
    return value;
  }
  std::vector<tandem_entity> list(tandem_handle world, const char* type = nullptr) const {
    std::vector<tandem_entity> ids(100);
    std::size_t count = 0;
    OK(tandem_list(context, world, type, 0, ids.data(), ids.size(), &count));
    ids.resize(count);
    return ids;
  }
  tandem_value stat(tandem_handle handle, std::string_view called, tandem_client_id about = 0) const {
    const tandem_field* fields = nullptr;
    std::size_t count = 0;
    OK(tandem_stats(context, handle, about, &fields, &count));
    const tandem_field* found = std::ranges::find(fields, fields + count, called, &tandem_field::name);
    REQUIRE(found != fields + count);
    return found->value;
  }
  bool complains_of(std::string_view part) const { return mentions(tandem_last_error(context), part); }

  std::span<const tandem_notice> poll(tandem_handle polled) const {
    const tandem_notice* notices = nullptr;
    std::size_t count = 0;
    OK(tandem_poll(context, polled, &notices, &count));
    return {notices, count};
  }
  /// One tick. Gives the notices of one of the two endpoints.
  std::span<const tandem_notice> step(tandem_handle endpoint) const {
    OK(tandem_poll(context, endpoint == server ? client : server, nullptr, nullptr));
    OK(tandem_server_tick(context, server));
    OK(tandem_network_advance(context, network, 33));
    return poll(endpoint);
  }
  tandem_notice await(tandem_handle endpoint, std::int32_t type) const {
    for (int tick = 0; tick < 10 * second; ++tick) {
      for (const tandem_notice& notice : step(endpoint)) {
        if (notice.type == type) return notice;
      }
    }
    FAIL("no notice of type ", type, " came");
    return {};
  }
  /// Gives how many notices of that type the client had meanwhile.
  std::ptrdiff_t settle(std::int32_t counted = 0) const {
    std::ptrdiff_t count = 0;
    for (int tick = 0; tick < 2 * second; ++tick)
      count += std::ranges::count(step(client), counted, &tandem_notice::type);
    return count;
  }

  Lines log;
  tandem_context* context = tandem_open(TANDEM_ABI_VERSION);
  tandem_handle schema = 0, network = 0, server = 0, client = 0;
  tandem_property position = 0, health = 0, name = 0;
  tandem_client_id player = 0;
};

}  // namespace tandem::test
