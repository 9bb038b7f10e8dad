#pragma once

#include <deque>
#include <map>

#include "endpoint/session.hpp"
#include "transport/ticket_checker.hpp"

namespace tandem::endpoint {

/// Turns connections into sessions: it greets, admits, resumes and ends them.
class Lobby final : public Admission, transport::Listener {
 public:
  Lobby(Replicator& replicator, const ServerOptions& options, const Logger& logger);

  Result<void> listen(transport::Binding binding);
  std::uint16_t port() const { return transport_ ? transport_->port() : 0; }
  const ServerPublicKey& public_key() const { return key_.public_key(); }

  /// A poll is receive(), for_each_command() and respond().
  void receive();
  /// For each client's share of this tick.
  void for_each_command(const std::function<void(ClientId, const messaging::Opened&)>& handle);
  void respond();
  /// Ticks every admitted session.
  void tick();
  /// Runs the game's callbacks for what has happened. One that is already running them does so instead.
  void notify();
  Status disconnect(ClientId client, const Reason& reason);
  /// The client is being redirected. Its commands are ignored, and if it stays it is ended.
  void expect_to_leave(ClientId client);
  void close(const Reason& reason);

  /// From the client's application to the end of on_disconnected.
  Result<Session*> session(ClientId client);
  bool is_admitted(ClientId client) const { return members_.at(client).was_admitted; }
  /// Calls `visit(ClientId, Session&)` for those that were admitted and have not gone.
  template <class Visit>
  void for_each_session(Visit visit) const {
    for (Member* member : admitted_) {
      if (member->stage != Stage::gone) visit(member->applicant.client, member->session);
    }
  }
  /// The counts of the sessions that have gone.
  const ClientStats& past_counts() const { return past_counts_; }

  void set_hook(std::function<void(const Applicant&)> hook) override { hook_ = std::move(hook); }
  Status accept(ClientId client) override;
  Status reject(ClientId client, const Reason& reason) override;
  void hold(ClientId client) override;
  void release(ClientId client) override;
  const Applicant* find(ClientId client) const override;

  /// The game is ending a session whose client can still be sent events.
  std::function<void(ClientId, Session&)> before_close;
  Signal<ClientId> connected;
  Signal<ClientId, Reason> disconnected;

 private:
  enum class Stage : std::uint8_t { applying, accepted, playing, dropped, gone };
  struct Member {
    Member(Applicant who, Lobby& lobby)
        : session(who.client, lobby.replicator_, lobby.options_, lobby.logger_), applicant(std::move(who)) {}

    /// One that is being redirected must still be told so.
    bool is_held() const { return holds != 0 && !leave_by; }

    Stage stage = Stage::applying;
    Session session;
    Applicant applicant;
    Token token = random_token();
    std::optional<transport::Peer> peer;
    Time deadline{};  // While applying or dropped.
    std::optional<Time> leave_by;
    bool was_admitted = false;
    std::size_t holds = 0;
    bool is_commanding = false;
    bool is_draining = false;  // It has left, and the game hears of that after its last commands.
    Reason reason;             // Once gone.
  };
  struct Connection {
    Member* member = nullptr;
    std::optional<Time> greet_by;
  };
  /// A session that the game ended while its link was down. Should the client return, it is told why.
  struct Farewell {
    Token token;
    Reason reason;
    Time until;
  };

  /// A packet that waits to be read with others, so that their sessions can be prefetched.
  struct Packet {
    Member* member;
    std::size_t start, size;
  };

  void on_opened(transport::Peer peer) override;
  void on_datagram(transport::Peer peer, transport::Bytes bytes) override;
  void on_closed(transport::Peer peer, const Reason& reason) override;

  void read_inbox();
  void expel(Member& member, const wire::Malformed& error);
  void greet(transport::Peer peer, const Hello& hello);
  bool resume(transport::Peer peer, const Hello& hello);
  bool make_room();
  void apply(transport::Peer peer, const Hello& hello);
  void admit(Member& member);
  Welcome welcome_for(const Member& member) const;
  void welcome(const Member& member);
  void update_lingering();
  void hang_up(transport::Peer peer, const Reason& reason);
  void drop(Member& member, const Reason& reason);
  void dismiss(Member& member, const Reason& reason);
  void end(Member& member, const Reason& reason);
  void remove(Member& member);
  void enforce_deadlines();
  Result<Member*> applicant(ClientId client);

  Replicator& replicator_;
  const ServerOptions& options_;
  const Logger& logger_;
  ServerSecretKey key_;
  std::optional<transport::TicketChecker> tickets_;
  std::unique_ptr<transport::Connections> transport_;
  std::function<void(const Applicant&)> hook_;
  std::vector<Connection> connections_;  // By peer.
  std::vector<Packet> inbox_;
  std::string inbox_bytes_;
  std::map<ClientId, Member> members_;
  std::map<transport::Peer, Linger> lingering_;
  std::optional<Reason> closing_;
  std::vector<Member*> admitted_;
  std::vector<Member*> commanding_;              // Those with commands to handle.
  std::deque<std::pair<ClientId, Stage>> news_;  // Stages reached, for notify().
  std::map<ClientId, Farewell> farewells_;
  std::uint32_t last_client_ = 0;
  std::size_t hungry_ = 0;  // Sessions that wanted more spawns than they got.
  Time now_{};
  transport::PollClock polled_{options_.admission_timeout};  // Of every deadline.
  Time next_deadline_ = Time::max();
  bool has_greetings_ = false;  // Or farewells, which should not wait for the next tick.
  bool notifying_ = false;
  ClientStats past_counts_;
};

/// Adds the counts of `more` to `sum`.
void add_counts(ClientStats& sum, const ClientStats& more);

}  // namespace tandem::endpoint
