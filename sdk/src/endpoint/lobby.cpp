#include "endpoint/lobby.hpp"

#include <thread>

#include "base/scope_exit.hpp"
#include "transport/open.hpp"

namespace tandem::endpoint {
namespace {

using namespace std::chrono_literals;

// Spawns that are encoded for one client alone are the dearest thing in a tick. Joining clients share this many,
// and a newcomer waits for a tick in which some are left.
constexpr std::size_t own_spawns_per_tick = 16'384;
constexpr std::size_t least_own_spawns = 16;
constexpr std::size_t least_starts_per_tick = 4;
constexpr std::size_t most_farewells = 4096;
// So few are still in the outer cache from the poll.
constexpr std::size_t sessions_in_cache = 128;

std::string name_of(ClientId client) { return "client " + std::to_string(client.value()); }

/// Calls `visit` on each of `items`, a few turns after it began to prefetch `session_of(item)`.
template <class Items, class SessionOf, class Visit>
void for_each_warm(const Items& items, SessionOf session_of, Visit visit) {
  constexpr std::size_t lead = 3;
  for (std::size_t i = 0; i < items.size() + 2 * lead; ++i) {
    if (i < items.size()) session_of(items[i]).warm_object();
    if (i - lead < items.size()) session_of(items[i - lead]).warm_tables();
    if (i >= 2 * lead) visit(items[i - 2 * lead]);
  }
}

/// The same for the sessions' turns in a tick.
template <class Members, class Visit>
void for_each_in_tick(const Members& members, Visit visit) {
  if (members.size() <= sessions_in_cache) {
    for (const auto& member : members) {
      if (&member != &members.back()) (&member)[1]->session.warm_pages();
      visit(member);
    }
    return;
  }
  const auto session_of = [](const auto* member) -> const Session& { return member->session; };
  for_each_warm(members, session_of, [&](const auto& member) {
    if (&member != &members.back()) (&member)[1]->session.warm_tracks();
    visit(member);
  });
}

}  // namespace

void add_counts(ClientStats& sum, const ClientStats& more) {
  for (const auto count :
       {&LinkStats::bytes_sent, &LinkStats::bytes_received, &LinkStats::packets_sent, &LinkStats::packets_received,
        &LinkStats::desyncs, &LinkStats::resumes, &LinkStats::updates_deferred}) {
    sum.*count += more.*count;
  }
  sum.updates_sent += more.updates_sent;
}

Lobby::Lobby(Replicator& replicator, const ServerOptions& options, const Logger& logger)
    : replicator_(replicator),
      options_(options),
      logger_(logger),
      key_(options.key ? *options.key : ServerSecretKey::generate()) {
  if (options.ticket_key) tickets_.emplace(*options.ticket_key, public_key(), transport::TicketChecker::Clocks{});
}

Result<void> Lobby::listen(transport::Binding binding) {
  if (transport_) return transport_->listen(std::move(binding));
  auto opened = transport::listen(std::move(binding), {.network = options_.network,
                                                       .logger = logger_,
                                                       .timeout = options_.timeout,
                                                       .key = key_,
                                                       .limits = options_.limits});
  if (!opened) return opened.error();
  transport_ = *std::move(opened);
  return {};
}

void Lobby::receive() {
  if (!transport_) return;
  now_ = transport_->now();
  polled_.advance(now_);
  transport_->poll(*this);
  read_inbox();
  if (polled_.now() >= next_deadline_) enforce_deadlines();
}

void Lobby::for_each_command(const std::function<void(ClientId, const messaging::Opened&)>& handle) {
  const auto next_of = [&](Member& member) -> std::optional<messaging::Opened> {
    try {
      auto command = member.is_held() ? std::nullopt : member.session.mail().take_command(replicator_.journal.now());
      if (command) return messaging::Opened(std::move(*command));
    } catch (const wire::Malformed& error) {
      expel(member, error);
    }
    return {};
  };
  for (Member* member : commanding_) {
    while (const auto command = next_of(*member)) {
      // What a client sent before it left still counts.
      const bool was_sent_away = member->stage == Stage::gone && member->reason.code != ReasonCode::client_left;
      if (!was_sent_away && !member->leave_by) handle(member->applicant.client, *command);
    }
  }
  std::erase_if(commanding_, [this](Member* member) {
    member->is_commanding = member->session.has_commands();
    const bool has_drained = !member->is_commanding || member->is_held();
    if (has_drained && std::exchange(member->is_draining, false))
      news_.emplace_back(member->applicant.client, Stage::gone);
    return !member->is_commanding;
  });
}

void Lobby::respond() {
  if (!news_.empty()) notify();
  update_lingering();
  if (transport_ && std::exchange(has_greetings_, false)) transport_->flush();
}

void Lobby::update_lingering() {
  has_greetings_ |= !lingering_.empty();
  for (auto next = lingering_.begin(); next != lingering_.end();)
    next = next->second.update(*transport_, next->first) ? lingering_.erase(next) : std::next(next);
}

void Lobby::tick() {
  if (transport_) now_ = transport_->now();
  const std::size_t share = own_spawns_per_tick / std::max<std::size_t>(hungry_, 1);
  std::size_t spawns_left = own_spawns_per_tick;
  std::size_t starts = 0;
  hungry_ = 0;
  const auto tick_one = [&](Member* member) {
    if (member->stage == Stage::gone) return;
    Session& session = member->session;
    if (member->stage == Stage::playing && session.has_lost_count())
      drop(*member, {ReasonCode::timed_out, "the client fell too far behind"});
    const bool is_new = !session.has_started();
    if (is_new && (member->is_held() || (++starts > least_starts_per_tick && spawns_left == 0))) {
      session.wait(now_);
    } else {
      const std::size_t own_spawns = std::max(std::min(share, spawns_left), least_own_spawns);
      session.tick(now_, own_spawns);
      spawns_left -= std::min(spawns_left, is_new ? session.own_seats() : session.own_spawns_sent());
      hungry_ += session.own_spawns_sent() == own_spawns ? 1 : 0;
    }
    if (session.queued_bytes() <= options_.max_queued_bytes) return;
    end(*member,
        {ReasonCode::limit_exceeded, "more reliable data is waiting for the client than max_queued_bytes allows"});
  };
  for_each_in_tick(admitted_, tick_one);
  if (transport_) transport_->flush();
}

void Lobby::on_opened(transport::Peer peer) {
  if (peer >= connections_.size()) connections_.resize(peer + 1);
  if (closing_) return hang_up(peer, *closing_);
  connections_[peer] = {nullptr, polled_.now() + options_.admission_timeout};
  next_deadline_ = std::min(next_deadline_, *connections_[peer].greet_by);
}

void Lobby::on_datagram(transport::Peer peer, transport::Bytes bytes) {
  constexpr std::size_t most_packets = 256;
  if (const auto linger = lingering_.find(peer); linger != lingering_.end())
    return linger->second.receive(as_text(bytes), now_);
  Member* const member = connections_[peer].member;
  if (!is_greeting(as_text(bytes)) && member != nullptr) {
    inbox_.push_back({member, inbox_bytes_.size(), bytes.size()});
    inbox_bytes_.append(as_text(bytes));
    if (inbox_.size() == most_packets) read_inbox();
    return;
  }
  try {
    wire::require(is_greeting(as_text(bytes)), "a packet came before the greeting");
    greet(peer, Hello::read(as_text(bytes)));
  } catch (const wire::Malformed& error) {
    member != nullptr ? expel(*member, error) : hang_up(peer, reason_for(error));
  }
}

void Lobby::read_inbox() {
  const auto session_of = [](const Packet& packet) -> const Session& { return packet.member->session; };
  for_each_warm(inbox_, session_of, [&](const Packet& packet) {
    Member& member = *packet.member;
    if (member.stage == Stage::gone) return;
    try {
      wire::require(member.stage == Stage::playing, "a packet came before the welcome");
      member.session.receive({&inbox_bytes_[packet.start], packet.size}, now_);
      if (member.session.has_commands() && !std::exchange(member.is_commanding, true)) commanding_.push_back(&member);
      if (member.session.said_goodbye()) end(member, {ReasonCode::client_left, "the client left"});
    } catch (const wire::Malformed& error) {
      expel(member, error);
    }
  });
  inbox_.clear();
  inbox_bytes_.clear();
}

void Lobby::expel(Member& member, const wire::Malformed& error) {
  const Reason reason = reason_for(error);
  logger_.write(LogLevel::warning, name_of(member.applicant.client) + " is dropped: " + reason.text);
  end(member, reason);
}

void Lobby::on_closed(transport::Peer peer, const Reason& reason) {
  lingering_.erase(peer);
  Member* const member = connections_[peer].member;
  if (member != nullptr) member->peer.reset();
  read_inbox();
  connections_[peer] = {};
  if (member == nullptr) return;
  if (reason.code == ReasonCode::timed_out && member->stage == Stage::playing) {
    drop(*member, reason);
  } else {
    end(*member, reason);
  }
}

void Lobby::greet(transport::Peer peer, const Hello& hello) {
  if (const Member* member = connections_[peer].member) {
    if (member->stage == Stage::playing) welcome(*member);
  } else if (!hello.resumes || !resume(peer, hello)) {
    apply(peer, hello);
  }
}

// False if there is no such session, as after a restart.
bool Lobby::resume(transport::Peer peer, const Hello& hello) {
  const auto proves = [&](const Token& token) {
    return same_token(hello.proof, prove(token, transport_->server_key()));
  };
  if (const auto farewell = farewells_.find(hello.resumes);
      farewell != farewells_.end() && proves(farewell->second.token)) {
    hang_up(peer, farewell->second.reason);
    return true;
  }
  const auto found = members_.find(hello.resumes);
  if (found == members_.end()) return false;
  Member& member = found->second;
  if ((member.stage != Stage::playing && member.stage != Stage::dropped) || !proves(member.token)) return false;
  if (member.peer) hang_up(*member.peer, {ReasonCode::kicked, "the session was resumed over another connection"});
  connections_[peer] = {&member};
  member.peer = peer;
  member.stage = Stage::playing;
  member.session.attach(*transport_, peer);
  welcome(member);
  logger_.write(LogLevel::info, name_of(hello.resumes) + " resumed");
  return true;
}

// A place that the game has counted out is kept for a user who may resume. Anonymous clients could hold them all.
bool Lobby::make_room() {
  const auto dropped = std::ranges::find_if(admitted_, [&](const Member* member) {
    return member->stage == Stage::dropped && (options_.max_clients == 0 || !member->applicant.user);
  });
  if (dropped == admitted_.end()) return false;
  end(**dropped, {ReasonCode::server_full, "the link dropped, and a newcomer needed the place"});
  return true;
}

void Lobby::apply(transport::Peer peer, const Hello& hello) {
  const std::size_t usual_most = options_.network != nullptr ? members_.max_size() : Transport::default_max_connections;
  const std::size_t most = options_.max_clients != 0 ? options_.max_clients : usual_most;
  const bool is_full = members_.size() >= most && !make_room();
  if (is_full || last_client_ == std::numeric_limits<std::uint32_t>::max()) {
    return hang_up(peer, {ReasonCode::server_full, "the server is full: max_clients is " + std::to_string(most)});
  }
  Applicant applicant;
  if (tickets_) {
    auto outcome = tickets_->admit(hello.ticket, {}, *connections_[peer].greet_by - polled_.now());
    if (std::holds_alternative<transport::TicketChecker::TooEarly>(outcome)) return;  // The client repeats its hello.
    if (const Reason* refusal = std::get_if<Reason>(&outcome)) {
      if (refusal->code == ReasonCode::ticket_expired)
        logger_.write(LogLevel::warning, "a client is refused: " + refusal->text);
      return hang_up(peer, *refusal);
    }
    applicant.user = std::get<Ticket>(outcome).user;
    applicant.data = std::move(std::get<Ticket>(outcome).data);
  }
  const ClientId client = applicant.client = ClientId(++last_client_);
  Member& member = members_.try_emplace(client, std::move(applicant), *this).first->second;
  member.peer = peer;
  member.deadline = *connections_[peer].greet_by;
  connections_[peer] = {&member};
  news_.emplace_back(client, Stage::applying);
}

Result<Lobby::Member*> Lobby::applicant(ClientId client) {
  const auto found = members_.find(client);
  if (found != members_.end() && found->second.stage == Stage::applying) return &found->second;
  return Error{ErrorCode::not_found, name_of(client) + " is not waiting to be admitted"};
}

Status Lobby::accept(ClientId client) {
  const Result<Member*> member = applicant(client);
  if (!member) return member.error();
  (*member)->stage = Stage::accepted;
  news_.emplace_back(client, Stage::accepted);
  return {};
}

Status Lobby::reject(ClientId client, const Reason& reason) {
  const Result<Member*> member = applicant(client);
  if (!member) return member.error();
  dismiss(**member, reason);
  return {};
}

void Lobby::hold(ClientId client) {
  if (const auto found = members_.find(client); found != members_.end()) ++found->second.holds;
}

void Lobby::release(ClientId client) {
  const auto found = members_.find(client);
  if (found != members_.end() && found->second.holds != 0) --found->second.holds;
}

const Applicant* Lobby::find(ClientId client) const {
  const auto found = members_.find(client);
  return found != members_.end() ? &found->second.applicant : nullptr;
}

Result<Session*> Lobby::session(ClientId client) {
  const auto found = members_.find(client);
  if (found != members_.end()) return &found->second.session;
  return Error{ErrorCode::not_found, name_of(client) + " is not connected"};
}

void Lobby::admit(Member& member) {
  member.stage = Stage::playing;
  member.was_admitted = true;
  member.session.attach(*transport_, *member.peer);
  admitted_.push_back(&member);
  welcome(member);
  logger_.write(LogLevel::info, name_of(member.applicant.client) + " joined");
  connected(member.applicant.client);
}

Welcome Lobby::welcome_for(const Member& member) const {
  return {member.applicant.client, member.token, replicator_.journal.now(), options_.tick_rate,
          options_.max_message_bytes};
}

void Lobby::welcome(const Member& member) {
  transport_->send(*member.peer, as_bytes(welcome_for(member).write()));
  has_greetings_ = true;
}

void Lobby::hang_up(transport::Peer peer, const Reason& reason) {
  connections_[peer] = {};
  transport_->close(peer, reason);
  has_greetings_ = true;
}

void Lobby::drop(Member& member, const Reason& reason) {
  if (options_.resume_grace == 0ms) return end(member, reason);
  if (const auto peer = std::exchange(member.peer, {})) hang_up(*peer, reason);
  member.session.detach();
  member.stage = Stage::dropped;
  member.deadline = polled_.now() + options_.resume_grace;
  next_deadline_ = std::min(next_deadline_, member.deadline);
  logger_.write(LogLevel::info, name_of(member.applicant.client) + " lost its link and may resume");
}

// A client takes these two codes for a failed link, and would come back.
void Lobby::dismiss(Member& member, const Reason& reason) {
  const bool invites_return = reason.code == ReasonCode::timed_out || reason.code == ReasonCode::unreachable;
  if (member.stage == Stage::gone) return;
  const Reason told = invites_return ? Reason{ReasonCode::kicked, reason.text} : reason;
  if (member.stage == Stage::playing && (member.session.has_started() || !member.is_held())) {
    before_close(member.applicant.client, member.session);
    if (auto linger = member.session.part(now_, told, welcome_for(member))) {
      connections_[*member.peer] = {};
      lingering_.emplace(*std::exchange(member.peer, {}), *std::move(linger));
    }
  }
  end(member, told);
  member.reason = reason;
}

void Lobby::end(Member& member, const Reason& reason) {
  if (member.stage == Stage::gone) return;
  // The client may not hear of it, and would otherwise come back as a newcomer.
  if (member.was_admitted && reason.code != ReasonCode::timed_out && reason.code != ReasonCode::client_left) {
    const Time until = polled_.now() + options_.timeout + options_.resume_grace;
    if (farewells_.size() == most_farewells) farewells_.erase(farewells_.begin());
    farewells_[member.applicant.client] = {member.token, reason, until};
    next_deadline_ = std::min(next_deadline_, until);
  }
  if (const auto peer = std::exchange(member.peer, {})) hang_up(*peer, reason);
  member.session.end();
  member.stage = Stage::gone;
  add_counts(past_counts_, member.session.stats());
  member.reason = reason;
  member.is_draining = reason.code == ReasonCode::client_left && member.is_commanding;
  if (!member.is_draining) news_.emplace_back(member.applicant.client, Stage::gone);
}

void Lobby::remove(Member& member) {
  const ClientId client = member.applicant.client;
  const detail::ScopeExit forget([&] {
    std::erase(admitted_, &member);
    std::erase(commanding_, &member);
    members_.erase(client);
  });
  if (!member.was_admitted) return;
  logger_.write(LogLevel::info, name_of(client) + " left: " + printable(member.reason.text));
  disconnected(client, member.reason);
}

void Lobby::notify() {
  if (std::exchange(notifying_, true)) return;
  const detail::ScopeExit done([&] { notifying_ = false; });
  while (!news_.empty()) {
    const auto [client, stage] = news_.front();
    news_.pop_front();
    Member& member = members_.at(client);
    if (member.stage != stage) continue;
    if (stage == Stage::gone) {
      remove(member);
    } else if (stage == Stage::accepted) {
      admit(member);
    } else if (const auto hook = hook_) {
      hook(member.applicant);
    } else {
      accept(client);
    }
  }
}

void Lobby::enforce_deadlines() {
  next_deadline_ = Time::max();
  const auto is_due = [&](Time deadline) {
    if (deadline > polled_.now()) next_deadline_ = std::min(next_deadline_, deadline);
    return deadline <= polled_.now();
  };
  for (transport::Peer peer = 0; peer < connections_.size(); ++peer) {
    const std::optional<Time> greet_by = connections_[peer].greet_by;
    if (greet_by && is_due(*greet_by))
      hang_up(peer, {ReasonCode::timed_out, "the client sent no greeting within admission_timeout"});
  }
  for (auto& [client, member] : members_) {
    if (member.stage == Stage::applying && is_due(member.deadline)) {
      end(member, {ReasonCode::rejected, "the game did not admit the client within admission_timeout"});
    } else if (member.stage == Stage::dropped && is_due(member.deadline)) {
      end(member, {ReasonCode::timed_out, "the link dropped, and the client did not return within resume_grace"});
    } else if (member.leave_by && is_due(*member.leave_by)) {
      end(member, {ReasonCode::moved, "the client was sent to another server"});
    }
  }
  std::erase_if(farewells_, [&](const auto& entry) { return is_due(entry.second.until); });
}

Status Lobby::disconnect(ClientId client, const Reason& reason) {
  const auto found = members_.find(client);
  if (found == members_.end() || found->second.stage == Stage::gone)
    return logger_.fail(ErrorCode::not_found, name_of(client) + " is not connected");
  dismiss(found->second, reason);
  return {};
}

void Lobby::expect_to_leave(ClientId client) {
  const Time leave_by = polled_.now() + options_.timeout + options_.resume_grace;
  members_.at(client).leave_by = leave_by;
  next_deadline_ = std::min(next_deadline_, leave_by);
}

void Lobby::close(const Reason& reason) {
  if (!transport_) return;
  for (auto& [client, member] : members_) {
    dismiss(member, reason);
    if (std::exchange(member.is_draining, false)) news_.emplace_back(client, Stage::gone);
  }
  for (transport::Peer peer = 0; peer < connections_.size(); ++peer) {
    if (connections_[peer].greet_by) hang_up(peer, reason);
  }
  closing_ = reason;
  const Time start = transport_->now();
  // A MemoryNetwork's clock stands still meanwhile.
  const auto wait_while = [&](Time longest, auto condition) {
    for (transport_->flush(); options_.network == nullptr && condition() && now_ < start + longest;) {
      std::this_thread::sleep_for(2ms);
      now_ = transport_->now();
      transport_->poll(*this);
      update_lingering();
      transport_->flush();
    }
  };
  wait_while(700ms, [&] { return !lingering_.empty(); });
  for (const auto& [peer, linger] : std::exchange(lingering_, {})) linger.close(*transport_, peer);
  wait_while(1s, [&] { return transport_->closing(); });
  closing_.reset();
  transport_.reset();
  connections_.clear();
}

}  // namespace tandem::endpoint
