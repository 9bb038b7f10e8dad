#include "game_runner.hpp"

#include <filesystem>
#include <fstream>

#include <tandem/address.hpp>
#include <tandem/data/dump.hpp>

#include "base/native_path.hpp"
#include "config/server_options.hpp"
#include "loop.hpp"
#include "store/files.hpp"

namespace tandem::dedicated {
namespace {

constexpr std::chrono::seconds catch_up_limit(10);
constexpr std::chrono::seconds catch_up_limit_after_signal(2);

/// A valid address with the port that was really bound, which differs if it asked for 0.
std::string with_port(const std::string& address, int port) {
  return Address{Address::parse(address)->host, static_cast<std::uint16_t>(port)}.text();
}

bool is_every_address(const std::string& address) {
  const Result<Address> parsed = Address::parse(address);
  return parsed && parsed->is_numeric() && parsed->ip()->is_unspecified();
}

Result<void> write_text(const std::string& path, const std::string& text) {
  store::create_private(path);  // A dump has entities and values that some clients may not see.
  if (std::ofstream(path, std::ios::binary) << text << std::flush) return {};
  return Error{ErrorCode::io, "cannot write " + path + ": " + std::generic_category().message(errno)};
}

}  // namespace

GameRunner::GameRunner(const Config& config, std::unique_ptr<Game> game, const ServerOptions& options, Health& health)
    : config_(config), game_(std::move(game)), server_(game_->schema(), options), context_{server_, health} {
  log(LogLevel::debug, "threads for replication and sockets: " + std::to_string(options.threads));
  server_.on_connected([this](ClientId client) {
    ++context_.health.players;
    context_.health.match_begun = true;
    if (const UserId user = server_.admission().find(client)->user)
      log(LogLevel::info, "client " + std::to_string(client.value()) + " is user " + std::to_string(user.value()));
  });
  server_.on_disconnected([this](ClientId, const Reason&) { --context_.health.players; });
}

// The admin port comes first, to answer probes while a large world loads.
Result<void> GameRunner::open() {
  for (const auto step :
       {&GameRunner::open_admin_port, &GameRunner::open_store, &GameRunner::open_world, &GameRunner::listen}) {
    if (Result<void> done = (this->*step)(); !done) return done;
  }
  return {};
}

Result<void> GameRunner::open_admin_port() {
  if (config_.admin.empty()) return {};
  const std::string& file = config_.admin_token_file;
  std::error_code absent;
  if (config_.check_only && !std::filesystem::exists(native_path(file), absent)) return {};
  const Result<admin::Token> token = admin::Token::load_or_make(file);
  if (!token) return token.error();
  const Result<StoreOptions> options = store_options(config_);
  if (!options) return options.error();
  if (config_.check_only) return {};

  if (!config_.store.empty()) context_.directory = std::make_unique<Directory>(config_.store);
  context_.signing_key = options->signing_key;
  const Result<int> port = port_.emplace(context_, *token, config_.admin_limits).listen(config_.admin);
  if (!port) return port.error();
  log(LogLevel::info, "the admin port is http://" + with_port(config_.admin, *port) + " and its token is in " + file);
  if (!is_loopback(config_.admin))
    log(LogLevel::warning, "the admin port is not encrypted; keep it on a private network");
  return {};
}

Result<void> GameRunner::open_store() {
  if (config_.store.empty()) {
    log(LogLevel::warning, "nothing is being saved: the world ends with this process. --store FILE would keep it");
    return {};
  }
  Result<StoreOptions> options = store_options(config_);
  if (!options) return options.error();
  if (config_.check_only) {  // The game may rely on its store(), so it gets one that is thrown away.
    const Result<std::string> folder = scratch_.make();
    if (!folder) return folder.error();
    options->location = *folder + "/world.db";
    options->log = {};
  }
  Result<std::unique_ptr<Store>> store = Store::open(server_, *options);
  if (!store && store.error().code == ErrorCode::already_exists)  // Its holder may let go, so it is worth a retry.
    return Error{ErrorCode::io, store.error().message};
  if (!store) return store.error();
  store_ = *std::move(store);
  game_->store_ = context_.store = store_.get();
  return {};
}

Result<void> GameRunner::open_world() {
  if (Result<void> started = game_->start(server_); !started) return started;
  content_ = game_->content();
  if (store_ && config_.check_only) {
    Result<void> checked = check_store(*store_options(config_), server_.entities().schema(), content_);
    if (!checked) return checked;
  }
  if (Result<void> loaded = store_ ? store_->load(content_) : Result<void>(); !loaded) return loaded;
  if (Result<void> created = content_ != nullptr ? content_->create(log) : Result<void>(); !created) return created;
  return !store_ || store_->fresh() ? game_->populate(server_) : game_->resume(server_);
}

Result<void> GameRunner::listen() {
  if (store_ && config_.advertise.empty() && is_every_address(config_.listen) && !config_.signing_key_file.empty())
    log(LogLevel::warning, "other zones cannot send clients to " + config_.listen + "; give --advertise HOST:PORT");
  if (Result<void> listening = server_.listen(config_.listen); !listening) return listening;
  const std::string population = std::to_string(server_.entities().size()) + " entities";
  if (config_.check_only) {
    log(LogLevel::info, "the settings are valid, and a new world would have " + population);
    return {};
  }
  if (Result<void> listening = listen_for_browsers(); !listening) return listening;
  if (!config_.record_file.empty()) {
    Result<Recorder> recorder = Recorder::start(server_, config_.record_file, {.log = log});
    if (!recorder) return recorder.error();
    recorder_ = *std::move(recorder);
  }
  const std::string address = with_port(config_.listen, server_.port());
  if (store_) store_->announce(config_.advertise.empty() ? address : config_.advertise);
  context_.health.public_key = server_.public_key().text();
  context_.health.last_tick = Clock::now();
  context_.health.phase = Health::Phase::serving;
  log(LogLevel::info, "listening on " + address + " with " + population + ", for " +
                          (config_.ticket_key_file.empty() ? "any client" : "clients with tickets"));
  log(LogLevel::info, "the server's public key is " + context_.health.public_key);
  return {};
}

Result<void> GameRunner::listen_for_browsers() {
  if (config_.websocket.empty()) return {};
  Result<WebSocketOptions> options = websocket_options(config_);
  if (!options) return options.error();
  Address address = *Address::parse(config_.websocket);
  Result<std::unique_ptr<Transport>> transport = listen_on_websocket(address, *std::move(options));
  if (!transport) return transport.error();
  const std::string most = std::to_string((*transport)->max_connections());
  if (Result<void> listening = server_.listen(*std::move(transport)); !listening) return listening;
  log(LogLevel::info, "browsers connect to ws://" + address.text() + " and there is room for " + most);
  return {};
}

bool GameRunner::is_abandoned() {
  if (!config_.close_when_empty) return false;
  if (context_.health.players > 0 || !context_.health.match_begun) empty_since_ = Clock::now();
  return Clock::now() - empty_since_ >= *config_.close_when_empty;
}

Result<void> GameRunner::run(const std::function<bool()>& stop_requested) {
  Loop loop(context_);
  empty_since_ = Clock::now();
  const Tick first = server_.current_tick();
  const auto is_over = [&] {
    return game_->is_over() || is_abandoned() || server_.current_tick() - first == config_.ticks;
  };
  while (may_serve() && !stop_requested() && !is_over()) {
    loop.tick([this] {
      if (content_ != nullptr) content_->update(server_.tick_seconds());
      game_->update(server_, server_.tick_seconds());
    });
  }

  const Tick last_simulated = server_.current_tick();
  log(LogLevel::info, "closing after " + std::to_string(last_simulated - first) + " ticks");
  context_.health.phase = Health::Phase::closing;
  context_.tasks.close();
  if (store_) store_->announce("");

  // Only ticks resend what was lost, so they go on, with the world's actions stopped.
  const Clock::time_point start = Clock::now();
  while (may_serve() && !server_.settled()) {
    if (Clock::now() > start + (stop_requested() ? catch_up_limit_after_signal : catch_up_limit)) {
      log(LogLevel::warning, "closing although some clients have not caught up");
      break;
    }
    loop.tick([this] {
      for (Entity& entity : server_.entities()) entity.stop_actions();
    });
  }
  if (!may_serve()) return close("the server can no longer save its world", last_simulated);
  return close(stop_requested() ? "the server is shutting down" : "the game is over", last_simulated);
}

Result<void> GameRunner::close(const std::string& why, Tick last_simulated) {
  Status failure = may_serve();
  const auto note = [&failure](const Status& outcome) {
    if (failure)
      failure = outcome;
    else if (!outcome && outcome.error().message != failure.error().message)
      log(LogLevel::error, outcome.error().message);
  };
  // Before the server closes, since its callbacks may change the world in ways that no client will see.
  if (!config_.dump_file.empty()) note(write_text(config_.dump_file, data::dump(server_.entities(), last_simulated)));
  if (recorder_) note(recorder_->close());
  server_.close({ReasonCode::server_closed, why});
  if (store_) note(store_->close());
  return failure;
}

}  // namespace tandem::dedicated
