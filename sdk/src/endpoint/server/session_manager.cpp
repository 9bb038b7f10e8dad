#include "endpoint/server/session_manager.hpp"

#include <thread>

#include "base/scope_exit.hpp"
#include "transport/open.hpp"

namespace tandem::endpoint {
namespace {

using namespace std::chrono_literals;

void add_counts(ClientStats& sum, const ClientStats& more) {
  for (const auto count :
       {&LinkStats::bytes_sent, &LinkStats::bytes_received, &LinkStats::packets_sent, &LinkStats::packets_received,
        &LinkStats::desyncs, &LinkStats::resumes, &LinkStats::updates_deferred}) {
    sum.*count += more.*count;
  }
  sum.updates_sent += more.updates_sent;
}

}  // namespace

SessionManager::SessionManager(SharedState& shared, ThreadPool& pool)
    : shared_(shared), pool_(pool), key_(shared.options.key ? *shared.options.key : ServerSecretKey::generate()) {}

Result<void> SessionManager::listen(transport::Binding binding) {
  if (connections_) return connections_->listen(std::move(binding));
  auto opened = transport::listen(std::move(binding),
                                  {options_.network, shared_.logger, options_.timeout, key_, options_.limits, &pool_});
  if (!opened) return opened.error();
  connections_ = *std::move(opened);
  return {};
}

void SessionManager::receive() {
  if (!connections_) return;
  polled_.advance(now_ = connections_->now());
  poll_connections();
  if (polled_.now() >= next_deadline_) enforce_deadlines();
}

void SessionManager::poll_connections() {
  const detail::ScopeExit done([&] { reader_.forget(); });
  connections_->poll(*this);
  read_packets();
}

void SessionManager::respond() {
  notify();
  update_lingering();
  if (connections_ && std::exchange(needs_flush_, false)) connections_->flush();
}

void SessionManager::flush() {
  if (connections_) connections_->flush();
}

ClientEntry* SessionManager::find(ClientId client) {
  const auto found = clients_.find(client);
  return found != clients_.end() ? &found->second : nullptr;
}

Result<ClientEntry*> SessionManager::get(ClientId client) {
  if (ClientEntry* found = find(client)) return found;
  return Error{ErrorCode::not_found, describe(client) + " is not connected"};
}

ClientStats SessionManager::total_stats() const {
  ClientStats sum = past_counts_;
  for (const ClientEntry* client : admitted_) {
    if (client->stage == Stage::gone) continue;
    const ClientStats stats = client->session.stats();
    add_counts(sum, stats);
    sum.entities_in_view += stats.entities_in_view;
  }
  return sum;
}

void SessionManager::on_opened(transport::Peer peer) {
  if (peer >= by_peer_.size()) by_peer_.resize(peer + 1);
  if (closing_) return hang_up(peer, *closing_);
  by_peer_[peer] = {nullptr, deadline_in(options_.admission_timeout)};
}

void SessionManager::on_datagram(transport::Peer peer, transport::Bytes bytes) {
  const std::string_view datagram = as_text(bytes);
  if (const auto linger = lingering_.find(peer); linger != lingering_.end())
    return linger->second.receive(datagram, now_);
  ClientEntry* const client = by_peer_[peer].client;
  try {
    if (!is_greeting(datagram)) {
      wire::require(client != nullptr, "a packet came before the greeting");
      wire::require(client->stage == Stage::connected, "a packet came before the welcome");
      reader_.add(peer, client->session, bytes);
      if (reader_.is_full()) read_packets();
      return;
    }
    if (client == nullptr) read_packets();  // A newcomer may take the place of one that has just said goodbye.
    const Hello hello = Hello::read(datagram);
    if (client != nullptr && client->stage == Stage::connected) welcome(*client);
    if (client == nullptr && !(hello.resumes && resume(peer, hello))) apply(peer, hello);
  } catch (const wire::Malformed& error) {
    client != nullptr ? expel(*client, reason_for(error)) : hang_up(peer, reason_for(error));
  }
}

void SessionManager::read_packets() {
  for (const PacketReader::Sender& sender : reader_.read(now_)) {
    ClientEntry* const client = by_peer_[sender.peer].client;
    if (client == nullptr) continue;
    if (sender.got_first_command) on_commands(client->applicant.client);
    if (!sender.warning.empty()) shared_.logger.write(LogLevel::warning, sender.warning);
    if (sender.fault) expel(*client, *sender.fault);
    if (sender.said_goodbye) end(*client, transport::client_left());
  }
}

void SessionManager::on_closed(transport::Peer peer, const Reason& reason) {
  read_packets();
  lingering_.erase(peer);
  ClientEntry* const client = std::exchange(by_peer_[peer], {}).client;
  if (client == nullptr) return;
  client->peer.reset();
  reason.code == ReasonCode::timed_out && client->stage == Stage::connected ? drop(*client, reason)
                                                                            : end(*client, reason);
}

// False if there is no such session, as after a restart.
bool SessionManager::resume(transport::Peer peer, const Hello& hello) {
  const auto proves = [&](const Token& token) { return same_token(hello.proof, prove(token, public_key())); };
  if (const auto ended = ended_.find(hello.resumes); ended != ended_.end() && proves(ended->second.token)) {
    hang_up(peer, ended->second.reason);
    return true;
  }
  ClientEntry* const client = find(hello.resumes);
  if (client == nullptr || !client->was_admitted || client->stage == Stage::gone || !proves(client->token))
    return false;
  if (client->peer) hang_up(*client->peer, {ReasonCode::kicked, "the session was resumed over another connection"});
  by_peer_[peer] = {client};
  client->peer = peer;
  attach(*client);
  shared_.logger.write(LogLevel::info, describe(hello.resumes) + " resumed");
  return true;
}

void SessionManager::apply(transport::Peer peer, const Hello& hello) {
  if (last_client_ == std::numeric_limits<std::uint32_t>::max())
    return hang_up(peer, {ReasonCode::server_full, "the server has run out of client IDs"});
  const Time deadline = *by_peer_[peer].hello_by;
  Screening outcome = screen(hello, deadline - polled_.now());
  if (const Reason* refusal = std::get_if<Reason>(&outcome)) hang_up(peer, *refusal);
  Applicant* const applicant = std::get_if<Applicant>(&outcome);
  if (applicant == nullptr) return;
  const ClientId id = applicant->client = ClientId(++last_client_);
  ClientEntry& client = clients_.try_emplace(id, std::move(*applicant), shared_).first->second;
  ++count_;
  client.peer = peer;
  client.deadline = deadline;
  by_peer_[peer] = {&client};
  stage_changes_.emplace_back(id, Stage::applying);
}

void SessionManager::accept(ClientEntry& client) {
  client.stage = Stage::accepted;
  stage_changes_.emplace_back(client.applicant.client, Stage::accepted);
}

void SessionManager::attach(ClientEntry& client) {
  client.stage = Stage::connected;
  client.session.attach(*client.peer, connections_->packet_size(*client.peer));
  welcome(client);
}

Welcome SessionManager::welcome_for(const ClientEntry& client) const {
  return {client.applicant.client, client.token, shared_.history.now(), options_.tick_rate, options_.max_message_bytes};
}

void SessionManager::welcome(const ClientEntry& client) {
  connections_->send(*client.peer, as_bytes(welcome_for(client).write()));
  needs_flush_ = true;
}

void SessionManager::hang_up(transport::Peer peer, const Reason& reason) {
  by_peer_[peer] = {};
  connections_->close(peer, reason);
  needs_flush_ = true;
}

void SessionManager::expect_to_leave(ClientEntry& client) {
  client.leave_by = deadline_in(options_.timeout + options_.resume_grace);
}

void SessionManager::drop(ClientEntry& client, const Reason& reason) {
  if (options_.resume_grace == 0ms) return end(client, reason);
  if (const auto peer = std::exchange(client.peer, {})) hang_up(*peer, reason);
  client.session.detach();
  client.stage = Stage::dropped;
  client.deadline = deadline_in(options_.resume_grace);
  shared_.logger.write(LogLevel::info, describe(client.applicant.client) + " lost its link and may resume");
}

void SessionManager::dismiss(ClientEntry& client, const Reason& reason) {
  if (client.stage == Stage::gone) return;
  // A client takes these two codes for a failed link, and would come back.
  const bool invites_return = reason.code == ReasonCode::timed_out || reason.code == ReasonCode::unreachable;
  const Reason told = invites_return ? Reason{ReasonCode::kicked, reason.text} : reason;
  if (client.stage == Stage::connected && (client.session.has_view() || !client.is_held())) {
    before_parting(client);
    if (auto linger = client.session.part(*connections_, told, welcome_for(client))) {
      by_peer_[*client.peer] = {};
      lingering_.emplace(*std::exchange(client.peer, {}), *std::move(linger));
    }
  }
  end(client, told);
  client.reason = reason;
}

void SessionManager::expel(ClientEntry& client, const Reason& reason) {
  shared_.logger.write(LogLevel::warning, describe(client.applicant.client) + " is dropped: " + reason.text);
  end(client, reason);
}

void SessionManager::end(ClientEntry& client, const Reason& reason) {
  constexpr std::size_t most_ended = 4096;
  if (client.stage == Stage::gone) return;
  // The client may not hear of it, and would otherwise come back as a newcomer.
  if (client.was_admitted && reason.code != ReasonCode::timed_out && reason.code != ReasonCode::client_left) {
    if (ended_.size() == most_ended) ended_.erase(ended_.begin());
    ended_[client.applicant.client] = {client.token, reason, deadline_in(options_.timeout + options_.resume_grace)};
  }
  if (const auto peer = std::exchange(client.peer, {})) hang_up(*peer, reason);
  client.session.end();
  --count_;
  client.stage = Stage::gone;
  client.reason = reason;
  add_counts(past_counts_, client.session.stats());
  stage_changes_.emplace_back(client.applicant.client, Stage::gone);
}

void SessionManager::remove(ClientEntry& client) {
  const ClientId id = client.applicant.client;
  const detail::ScopeExit forget([&] {
    std::erase(admitted_, &client);
    clients_.erase(id);
  });
  if (!client.was_admitted) return;
  shared_.logger.write(LogLevel::info, describe(id) + " left: " + printable(client.reason.text));
  disconnected(id, client.reason);
}

void SessionManager::notify() {
  if (stage_changes_.empty() || std::exchange(notifying_, true)) return;
  std::vector<std::pair<ClientId, Stage>> later;
  const detail::ScopeExit done([&] {
    stage_changes_.insert(stage_changes_.end(), later.begin(), later.end());
    notifying_ = false;
  });
  while (!stage_changes_.empty()) {
    const auto [id, stage] = stage_changes_.front();
    stage_changes_.pop_front();
    ClientEntry& client = clients_.at(id);
    if (client.stage != stage) continue;
    if (stage == Stage::applying) {
      on_applicant(client.applicant);
    } else if (stage == Stage::accepted) {
      client.was_admitted = true;
      admitted_.push_back(&client);
      attach(client);
      shared_.logger.write(LogLevel::info, describe(id) + " joined");
      connected(id);
    } else if (client.reason.code == ReasonCode::client_left && client.session.has_commands() && !client.is_held() &&
               connections_) {
      later.emplace_back(id, stage);  // The game hears of it after its last commands.
    } else {
      remove(client);
    }
  }
}

Time SessionManager::deadline_in(Time duration) {
  next_deadline_ = std::min(next_deadline_, polled_.now() + duration);
  return polled_.now() + duration;
}

void SessionManager::enforce_deadlines() {
  next_deadline_ = Time::max();
  const auto is_due = [&](Time deadline) {
    if (deadline > polled_.now()) next_deadline_ = std::min(next_deadline_, deadline);
    return deadline <= polled_.now();
  };
  for (transport::Peer peer = 0; peer < by_peer_.size(); ++peer) {
    if (const std::optional<Time> hello_by = by_peer_[peer].hello_by; hello_by && is_due(*hello_by))
      hang_up(peer, {ReasonCode::timed_out, "the client sent no greeting within admission_timeout"});
  }
  for (auto& [id, client] : clients_) {
    if (client.stage == Stage::applying && is_due(client.deadline)) {
      end(client, {ReasonCode::rejected, "the game did not admit the client within admission_timeout"});
    } else if (client.stage == Stage::dropped && is_due(client.deadline)) {
      end(client, {ReasonCode::timed_out, "the link dropped, and the client did not return within resume_grace"});
    } else if (client.leave_by && is_due(*client.leave_by)) {
      end(client, {ReasonCode::moved, "the client was sent to another server"});
    }
  }
  std::erase_if(ended_, [&](const auto& entry) { return is_due(entry.second.until); });
}

void SessionManager::update_lingering() {
  needs_flush_ |= !lingering_.empty();
  for (auto next = lingering_.begin(); next != lingering_.end();)
    next = next->second.update(*connections_, next->first) ? lingering_.erase(next) : std::next(next);
}

void SessionManager::close(const Reason& reason) {
  if (!connections_) return;
  for (auto& [id, client] : clients_) dismiss(client, reason);
  for (transport::Peer peer = 0; peer < by_peer_.size(); ++peer) {
    if (by_peer_[peer].hello_by) hang_up(peer, reason);
  }
  closing_ = reason;
  const Time start = now_ = connections_->now();
  // A MemoryNetwork's clock stands still meanwhile.
  const auto wait_while = [&](Time longest, auto condition) {
    for (connections_->flush(); options_.network == nullptr && condition() && now_ < start + longest;) {
      std::this_thread::sleep_for(2ms);
      now_ = connections_->now();
      poll_connections();
      update_lingering();
      connections_->flush();
    }
  };
  wait_while(700ms, [&] {
    return std::ranges::any_of(
        lingering_, [&](const auto& each) { return each.second.is_worth_waiting_for(*connections_, each.first); });
  });
  for (const auto& [peer, linger] : std::exchange(lingering_, {})) linger.close(*connections_, peer);
  wait_while(1s, [&] { return connections_->closing(); });
  closing_.reset();
  connections_.reset();
  by_peer_.clear();
}

}  // namespace tandem::endpoint
