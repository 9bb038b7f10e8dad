#include "fleet/agones.hpp"

#include <httplib.h>

#include <nlohmann/json.hpp>
#include <utility>

#include <tandem/dedicated.hpp>

namespace tandem::dedicated {
namespace {

using namespace std::chrono_literals;

class Sidecar {
 public:
  Sidecar(int port, Health& health) : http_("127.0.0.1", port), health_(health) {
    http_.set_connection_timeout(1s);
    http_.set_read_timeout(2s);
    http_.set_write_timeout(2s);
  }

  void report() {
    if (Clock::now() >= next_health_ && health_.is_alive() && post("/health")) next_health_ = Clock::now() + 2s;
    // Only once, since it would also hand an allocated server back to the pool.
    if (!ready_ && health_.unready_reason().empty() && publish_key() && post("/ready")) {
      ready_ = true;
      log(LogLevel::info, "told Agones that the server is ready");
    }
    if (ready_ && Clock::now() >= next_count_) count_players();
    if (ready_ && !health_.match_begun && Clock::now() >= next_state_) check_allocation();
  }

  void shut_down() {
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (post("/shutdown")) return log(LogLevel::info, "told Agones that the server has shut down");
      std::this_thread::sleep_for(200ms);
    }
    log(LogLevel::warning, "could not tell Agones that the server has shut down");
  }

 private:
  bool post(const std::string& path) { return was_accepted(path, http_.Post(path, "{}", "application/json")); }

  /// Whoever allocates the server needs its public key to make tickets.
  bool publish_key() {
    const std::string path = "/metadata/annotation";
    const std::string body = R"({"key":"public-key","value":")" + health_.public_key + R"("})";
    return was_accepted(path, http_.Put(path, body, "application/json"));
  }

  bool was_accepted(const std::string& path, const httplib::Result& reply) {
    const bool accepted = reply && reply->status == 200;
    if (!std::exchange(failing_, !accepted) && !accepted) {
      const std::string cause = reply ? "status " + std::to_string(reply->status) : "no answer";
      log(LogLevel::warning, "the Agones sidecar gave " + cause + " to " + path + "; trying again");
    }
    return accepted;
  }

  /// So that a match to which nobody comes can end too.
  void check_allocation() {
    next_state_ = Clock::now() + 1s;
    const httplib::Result reply = http_.Get("/gameserver");
    if (!reply || reply->status != 200) return;
    const nlohmann::json server = nlohmann::json::parse(reply->body, nullptr, false);
    const nlohmann::json::json_pointer state("/status/state");
    if (server.contains(state) && server[state] == "Allocated") health_.match_begun = true;
  }

  void count_players() {
    const std::size_t players = health_.players;
    if (players == counted_) return;
    next_count_ = Clock::now() + 1s;
    const std::string body = R"({"count":")" + std::to_string(players) + R"("})";
    const httplib::Result reply = http_.Patch("/v1beta1/counters/players", body, "application/json");
    if (reply && reply->status == 200) {
      counted_ = players;
    } else if (reply && !std::exchange(warned_of_counter_, true)) {
      log(LogLevel::warning, "Agones refused the player count; give the GameServer a counter \"players\" with room");
    }
  }

  httplib::Client http_;
  Health& health_;
  Clock::time_point next_health_;
  Clock::time_point next_count_;
  Clock::time_point next_state_;
  std::optional<std::size_t> counted_;
  bool ready_ = false;
  bool failing_ = false;
  bool warned_of_counter_ = false;
};

}  // namespace

AgonesReporter::AgonesReporter(int port, Health& health) {
  thread_ = std::thread([this, port, &health] {
    Sidecar sidecar(port, health);
    for (; !stopping_; std::this_thread::sleep_for(200ms)) sidecar.report();
    // A server that failed to start says nothing, so that Agones counts it as unhealthy and replaces it.
    if (health.phase != Health::Phase::starting) sidecar.shut_down();
  });
}

AgonesReporter::~AgonesReporter() {
  stopping_ = true;
  thread_.join();
}

}  // namespace tandem::dedicated
