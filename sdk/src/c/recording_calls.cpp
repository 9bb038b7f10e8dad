#include "c/context.hpp"
#include "c/named.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

struct Recording final : Object {
  static constexpr const char* sort = "a recorder";

  Row stats(ClientId /*client*/) override {
    must(recorder->status());
    return {{"bytes_written", recorder->bytes_written()}};
  }

  std::optional<Recorder> recorder;
};

}  // namespace

tandem_status tandem_recorder_create(tandem_context* context, tandem_handle endpoint, const char* path,
                                     const tandem_field* options, size_t option_count, tandem_handle* recorder) {
  return call(context, [&] {
    RecorderOptions chosen{.log = context->log};
    std::chrono::milliseconds length{0};
    NamedOptions(options, option_count)
        .read("keep_last_ms", length)
        .read("secrets", chosen.secrets)
        .read("seek_interval", chosen.seek_interval)
        .read("max_memory_bytes", chosen.max_memory_bytes)
        .finish();
    if ((path == nullptr) == (length.count() == 0))
      fail(ErrorCode::invalid_argument, R"(give either a path or "keep_last_ms")");
    const auto start = [&](auto& side) {
      return must(path != nullptr ? Recorder::start(side, path, chosen) : Recorder::keep_last(side, length, chosen));
    };
    context->make<Recording>(recorder, [&](Recording& made) {
      std::optional<Server>& server = context->endpoint(endpoint).server;
      made.recorder = server ? start(*server) : start(context->client(endpoint));
    });
  });
}

tandem_status tandem_recorder_close(tandem_context* context, tandem_handle recorder) {
  return call(context, [&] { must(context->get<Recording>(recorder).recorder->close()); });
}

tandem_status tandem_replay_create(tandem_context* context, tandem_handle schema, const tandem_field* options,
                                   size_t option_count, tandem_handle* replay) {
  return call(context, [&] {
    ReplayOptions chosen{.log = context->log};
    NamedOptions(options, option_count)
        .read("max_entities", chosen.max_entities)
        .read("max_properties", chosen.max_properties)
        .read("max_entity_bytes", chosen.max_entity_bytes)
        .finish();
    context->make<Endpoint>(replay, [&](Endpoint& made) {
      made.replay = schema != 0 ? Replay(context->schema(schema), chosen) : Replay(chosen);
      made.follow(made.replay->entities());
    });
  });
}

tandem_status tandem_replay_open(tandem_context* context, tandem_handle replay, const char* path) {
  return call(context, [&] { must(context->replay(replay).open(std::string(non_null(path, "path")))); });
}

tandem_status tandem_replay_open_recorder(tandem_context* context, tandem_handle replay, tandem_handle recorder) {
  return call(context, [&] { must(context->replay(replay).open(*context->get<Recording>(recorder).recorder)); });
}

tandem_status tandem_replay_advance(tandem_context* context, tandem_handle replay, double seconds) {
  return call(context, [&] { must(context->replay(replay).advance(std::chrono::duration<double>(seconds))); });
}

tandem_status tandem_replay_seek(tandem_context* context, tandem_handle replay, uint64_t tick) {
  return call(context, [&] { must(context->replay(replay).seek(tick)); });
}
