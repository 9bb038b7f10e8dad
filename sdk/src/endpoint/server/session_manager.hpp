#pragma once

#include <deque>
#include <map>

#include "endpoint/server/packet_reader.hpp"
#include "transport/ticket_checker.hpp"

namespace tandem::endpoint {

/// A client, from its application to the end of on_disconnected.
struct ClientEntry {
  enum class Stage : std::uint8_t { applying, accepted, connected, dropped, gone };

  ClientEntry(Applicant who, SharedState& shared) : session(who.client, shared), applicant(std::move(who)) {}

  /// One that is being redirected must still be told so.
  bool is_held() const { return holds != 0 && !leave_by; }

  Stage stage = Stage::applying;
  bool was_admitted = false;
  std::size_t holds = 0;
  std::optional<Time> leave_by;  ///< Once it is being redirected.
  ServerSession session;
  Applicant applicant;
  /// For each command with a rate limit: when the client will have paid for those that it has sent.
  std::map<std::string, Time, std::less<>> rate_debts;
  Token token = random_token();
  std::optional<transport::Peer> peer;
  Time deadline{};  ///< While applying or dropped.
  Reason reason;    ///< Once gone.
};

/// Turns connections into sessions: it greets, resumes and ends them, and tells the game.
class SessionManager final : transport::Listener {
 public:
  SessionManager(SharedState& shared, ThreadPool& pool);

  Result<void> listen(transport::Binding binding);
  std::uint16_t port() const { return connections_ ? connections_->port() : 0; }
  const ServerPublicKey& public_key() const { return key_.public_key(); }
  Time now() const { return connections_ ? connections_->now() : now_; }

  /// A poll is receive(), then the commands' handlers, then respond().
  void receive();
  void respond();
  /// Runs the game's callbacks for what has happened. One that is already running them does so instead.
  void notify();
  /// For a tick's packets. They have left, or are with a helper, after flush().
  void send(transport::Peer peer, transport::Bytes packet) { connections_->send(peer, packet); }
  void flush();

  ClientEntry* find(ClientId client);
  Result<ClientEntry*> get(ClientId client);
  /// Of those that have not gone.
  std::size_t count() const { return count_; }
  /// In order of admission. Some may have gone.
  const std::vector<ClientEntry*>& admitted() const { return admitted_; }
  /// The counts of all sessions, past and present.
  ClientStats total_stats() const;

  void accept(ClientEntry& client);
  /// It is being redirected. Its commands are ignored, and if it stays it is ended.
  void expect_to_leave(ClientEntry& client);
  /// Its link has failed. It may resume.
  void drop(ClientEntry& client, const Reason& reason);
  /// The game ends it, and its last events go before the reason.
  void dismiss(ClientEntry& client, const Reason& reason);
  void end(ClientEntry& client, const Reason& reason);
  /// For bytes that cannot be used.
  void expel(ClientEntry& client, const Reason& reason);
  void close(const Reason& reason);

  /// Who a newcomer is, or why it is refused, or that it must say hello again later but within `time_left`.
  using Screening = std::variant<Applicant, Reason, transport::TicketChecker::TooEarly>;
  std::function<Screening(const Hello&, Time time_left)> screen;
  /// From notify(). It leads to accept() or dismiss(), in time.
  std::function<void(const Applicant&)> on_applicant;
  std::function<void(ClientId)> on_commands;
  /// The game is ending a session whose client can still be sent events.
  std::function<void(ClientEntry&)> before_parting;
  Signal<ClientId> connected;
  Signal<ClientId, Reason> disconnected;

 private:
  using Stage = ClientEntry::Stage;
  struct Connection {
    ClientEntry* client = nullptr;
    std::optional<Time> hello_by;
  };
  /// A session that the game ended, perhaps while its link was down. Should the client return, it is told why.
  struct EndedSession {
    Token token;
    Reason reason;
    Time until;
  };

  void on_opened(transport::Peer peer) override;
  void on_datagram(transport::Peer peer, transport::Bytes bytes) override;
  void on_closed(transport::Peer peer, const Reason& reason) override;

  void poll_connections();
  void read_packets();
  bool resume(transport::Peer peer, const Hello& hello);
  void apply(transport::Peer peer, const Hello& hello);
  void attach(ClientEntry& client);
  Welcome welcome_for(const ClientEntry& client) const;
  void welcome(const ClientEntry& client);
  void hang_up(transport::Peer peer, const Reason& reason);
  void remove(ClientEntry& client);
  Time deadline_in(Time duration);
  void enforce_deadlines();
  void update_lingering();

  SharedState& shared_;
  const ServerOptions& options_ = shared_.options;
  ThreadPool& pool_;
  PacketReader reader_{pool_};
  ServerSecretKey key_;
  std::unique_ptr<transport::Connections> connections_;
  std::vector<Connection> by_peer_;
  std::map<ClientId, ClientEntry> clients_;
  std::vector<ClientEntry*> admitted_;
  std::map<transport::Peer, Linger> lingering_;
  std::map<ClientId, EndedSession> ended_;
  std::deque<std::pair<ClientId, Stage>> stage_changes_;  // For notify().
  std::size_t count_ = 0;
  std::uint32_t last_client_ = 0;
  Time now_{};
  transport::PollClock polled_{options_.admission_timeout};  // The clock of every deadline.
  Time next_deadline_ = Time::max();
  std::optional<Reason> closing_;
  bool needs_flush_ = false;  // Greetings and reasons should not wait for the next tick.
  bool notifying_ = false;
  ClientStats past_counts_;
};

}  // namespace tandem::endpoint
