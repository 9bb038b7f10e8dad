// Players that walk from zone to zone, together with the login service that they would ask for a pass.
// Exits 0 only if there were hand-offs, and each walker arrived whole and under its own ID.

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <list>
#include <random>
#include <thread>

#include <tandem/directory.hpp>

#include "rules.hpp"

namespace {

using namespace tandem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t told_to_stop = 0;

struct Fleet : ZoneRules {
  Fleet(const std::string& location, const TicketSecretKey& key) : directory(location), signing_key(key) {}

  dedicated::Directory directory;
  TicketSecretKey signing_key;
  std::vector<dedicated::ZoneInfo> zones;
  std::mt19937 random{1};
  std::vector<double>
      pauses_ms;  ///< Of each hand-off: from the last step seen in one zone to the walker's in the next.
  int faults = 0;
};

class Bot {
 public:
  Bot(Fleet& fleet, UserId user) : fleet_(fleet), user_(user) {
    client_.entities().on_changed(fleet.position, [this](Entity& entity) {
      if (is_mine(entity) && entity.get(fleet_.zone) == zone_) last_step_ = Clock::now();
    });
    client_.on_disconnected([this](const Reason&) { zone_.clear(); });
  }

  void play() {
    if (client_.state() == ClientState::disconnected) log_in();
    client_.poll();
    if (client_.state() != ClientState::connected) return;
    for (Entity& walker : client_.entities().with(fleet_.bag)) {
      if (is_mine(walker)) steer(walker);
    }
  }

 private:
  bool is_mine(const Entity& entity) const { return entity.get(fleet_.name) == std::to_string(user_.value()); }

  void log_in() {
    if (Clock::now() < next_try_) return;
    next_try_ = Clock::now() + 500ms;
    const auto pass = fleet_.directory.pass(fleet_.signing_key, user_);
    if (pass && client_.set_ticket(pass->ticket)) client_.connect(pass->address);
  }

  void steer(Entity& walker) {
    if (client_.entities().find(walker.get(fleet_.bag)) == nullptr) return;
    // A walker that was never saved may be lost in a crash. One that has been handed off may not.
    if (known_id_ && walker.id() != known_id_) {
      std::printf("fault: the walker of user %s has another ID\n", walker.get(fleet_.name).c_str());
      ++fleet_.faults;
      known_id_ = walker.id();
    }
    const std::string before = std::exchange(zone_, walker.get(fleet_.zone));
    if (before == zone_ && Clock::now() < next_try_) return;
    if (before != zone_ && !before.empty()) {
      fleet_.pauses_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - last_step_).count());
      known_id_ = walker.id();
    }
    next_try_ = Clock::now() + 500ms;
    const std::string& goal = walker.get(fleet_.destination);
    if (!goal.empty() && goal != zone_) return;
    std::vector<std::string> others;
    for (const auto& zone : fleet_.zones) {
      if (zone.name != zone_) others.push_back(zone.name);
    }
    if (!others.empty()) walker.set(fleet_.destination, others[fleet_.random() % others.size()]);
  }

  Fleet& fleet_;
  UserId user_;
  // A dead server is given up quickly, and the directory is asked again.
  Client client_{fleet_.schema, {.connect_timeout = 3s, .timeout = 3s, .resume_grace = 0s}};
  std::string zone_;
  EntityId known_id_;
  Clock::time_point last_step_, next_try_;
};

void report(Fleet& fleet) {
  if (auto zones = fleet.directory.zones()) fleet.zones = *std::move(zones);
  std::string line = "hand-offs: " + std::to_string(fleet.pauses_ms.size());
  for (const auto& zone : fleet.zones)
    line += " | " + zone.name + (zone.up ? " has " + std::to_string(zone.clients) + " players" : " is down");
  std::puts(line.c_str());
  std::fflush(stdout);
}

int number(std::string_view text) {
  int value = 0;
  return std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size() ? value : 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5 || number(argv[3]) <= 0 || number(argv[4]) <= 0) {
    std::fputs("usage: tandem-zone-bots STORE SIGNING_KEY_FILE BOTS SECONDS\n", stderr);
    return 2;
  }
  const auto key = TicketSecretKey::load(argv[2]);
  if (!key) {
    std::fprintf(stderr, "%s\n", key.error().message.c_str());
    return 1;
  }
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { told_to_stop = 1; });

  Fleet fleet(argv[1], *key);
  std::list<Bot> bots;
  const Clock::time_point end = Clock::now() + std::chrono::seconds(number(argv[4]));
  for (std::uint64_t frame = 0; !told_to_stop && Clock::now() < end; ++frame) {
    const Clock::time_point next_frame = Clock::now() + 16667us;
    if (frame % 60 == 0) report(fleet);
    if (std::ssize(bots) < number(argv[3])) bots.emplace_back(fleet, UserId(bots.size() + 1));
    for (Bot& bot : bots) bot.play();
    std::this_thread::sleep_until(next_frame);
  }

  std::vector<double>& pauses = fleet.pauses_ms;
  if (pauses.empty()) {
    std::puts("fault: there was no hand-off");
    return 1;
  }
  std::ranges::sort(pauses);
  std::printf(
      "%zu hand-offs paused a player for %.0f ms at the median, %.0f ms at the 99th percentile and %.0f ms at most\n",
      pauses.size(), pauses[pauses.size() / 2], pauses[pauses.size() * 99 / 100], pauses.back());
  return fleet.faults == 0 ? 0 : 1;
}
