#include "session.hpp"

#include <fmt/format.h>

#include <arena/arena.hpp>
#include <tandem/ticket.hpp>

namespace demo {

tandem::Result<std::unique_ptr<Session>> Session::connect(const Options& options, std::size_t number) {
  tandem::ClientOptions client_options{.simulate = options.link};
  if (client_options.simulate) client_options.simulate->seed = number + 1;
  if (!options.server_key_file.empty()) {
    const auto key = tandem::ServerPublicKey::load(options.server_key_file);
    if (!key) return key.error();
    client_options.server_key = *key;
  }

  const std::string name = options.headless || number > 0 ? fmt::format("Bot {}", number + 1) : options.name;
  auto session = std::make_unique<Session>(client_options, options.watch ? "" : name, number);
  if (!options.ticket_files.empty()) {
    const auto ticket = tandem::load_ticket(options.ticket_files[number]);
    if (!ticket) return ticket.error();
    if (const auto accepted = session->client_.set_ticket(*ticket); !accepted) return accepted.error();
  }
  if (const auto connecting = session->client_.connect(options.address); !connecting) return connecting.error();
  return session;
}

Session::Session(const tandem::ClientOptions& options, std::string name, std::size_t number)
    : client_(options),
      name_(std::move(name)),
      brain_(static_cast<std::uint32_t>(number + 1)),
      ball_brain_(static_cast<std::uint32_t>(number + 1)) {
  client_.on_synced([this] { sync_time_ = sync_time_.value_or(Clock::now() - started_at_); });
  client_.on_disconnected([this](tandem::Reason reason) { end_ = std::move(reason); });
}

void Session::poll() {
  constexpr std::chrono::milliseconds bots_frame{15};
  const Clock::time_point now = Clock::now();
  const bool plays = player_ || ball_player_;
  if (plays && !human_input && now - polled_at_ < bots_frame) return;
  client_.poll();
  if (!plays && (human_input || !name_.empty()) && client_.synced()) recognize_sample();
  const double seconds = std::chrono::duration<double>(now - polled_at_).count();
  if (player_) player_->update(human_input ? human_input->in_arena : think_in_arena(seconds));
  if (ball_player_) ball_player_->update(human_input ? human_input->in_ball_game : think_in_ball_game(seconds));
  polled_at_ = now;
}

void Session::recognize_sample() {
  if (arena::is_arena(client_.schema())) {
    player_.emplace(client_, game_.emplace(client_.schema()), name_);
  } else if (ball::is_ball_game(client_.schema())) {
    ball_player_.emplace(client_, name_);
  }
}

ball::Input Session::think_in_ball_game(double seconds) {
  const ball::Body* self = ball_player_->self();
  return self != nullptr ? ball_brain_.think(ball_player_->scene(), *self, seconds) : ball::Input{};
}

arena::Input Session::think_in_arena(double seconds) {
  const arena::Fighter* self = player_->self();
  if (self == nullptr || client_.state() != tandem::ClientState::connected) return {};
  const arena::Brain::Plan plan = brain_.think(player_->scene(), *self, seconds);
  if (!plan.item.empty()) player_->use(plan.item);
  return plan.input;
}

std::optional<std::string> Session::failure() const {
  using tandem::ReasonCode;
  if (end_ && end_->code != ReasonCode::server_closed && end_->code != ReasonCode::client_left)
    return fmt::format("disconnected with reason {}, {:?}", static_cast<int>(end_->code), end_->text);
  if (client_.stats().desyncs > 0) return "the mirror was found to differ from the server's world";
  if (client_.state() == tandem::ClientState::resuming) return "the link dropped, and did not come back";
  if (client_.state() == tandem::ClientState::connecting) return "no server had answered; is one running there?";
  if (!has_synced()) return "the world had not arrived by the end";
  return std::nullopt;
}

}  // namespace demo
