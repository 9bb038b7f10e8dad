#include <csignal>

#include "operated.hpp"

namespace agones_test {
namespace {

/// Stands in for the sidecar. Like the real one, it may not be up when the game is.
struct Sidecar : Folder {
  Sidecar() {
    const auto answer = [this](const httplib::Request& request, httplib::Response& response) {
      const bool is_json = request.get_header_value("Content-Type") == "application/json";
      response.status = up && is_json ? 200 : 503;
      const std::lock_guard lock(mutex);
      if (response.status == 200) calls.push_back(request.path + " " + request.body);
    };
    http.Post("/(ready|health|shutdown)", answer).Patch("/v1beta1/counters/players", answer);
    http.Put("/metadata/annotation", answer);
    port = http.bind_to_any_port("127.0.0.1");
    thread = std::jthread([this] { http.listen_after_bind(); });
    REQUIRE(within_a_minute([this] { return http.is_running(); }));
  }
  ~Sidecar() { http.stop(); }

  Program start(const std::string& arguments) const {
    return {*this, "/usr/bin/env",
            "AGONES_SDK_HTTP_PORT=" + std::to_string(port) + " " TANDEM_SERVER " --listen 0 " + arguments};
  }
  auto count(const std::string& call) {
    const std::lock_guard lock(mutex);
    return std::ranges::count(calls, call);
  }
  bool hears(const std::string& call, int times = 1) {
    return within_a_minute([&] { return count(call) >= times; });
  }

  std::atomic<bool> up = true;
  std::mutex mutex;
  std::vector<std::string> calls;
  httplib::Server http;
  int port;
  std::jthread thread;
};

TEST_CASE_FIXTURE(Sidecar, "Agones hears of health, readiness, players and shutdown") {
  up = false;
  Program server = start("");
  const std::string address = server.await("listening on ");
  server.await("trying again");
  up = true;
  CHECK(hears("/ready {}"));
  CHECK(count(R"(/metadata/annotation {"key":"public-key","value":")" + server.await("public key is ") + "\"}") > 0);

  Program demo = tandem_demo(*this, "--headless --clients 2 --connect " + address);
  CHECK(hears(R"(/v1beta1/counters/players {"count":"2"})"));
  const auto empty_before = count(R"(/v1beta1/counters/players {"count":"0"})");
  demo.signal(SIGTERM);
  CHECK(hears(R"(/v1beta1/counters/players {"count":"0"})", static_cast<int>(empty_before) + 1));
  CHECK(hears("/health {}", 2));
  CHECK(count("/shutdown {}") == 0);

  server.signal(SIGTERM);
  server.expect_exit(0);
  CHECK(count("/ready {}") == 1);
  CHECK(count("/shutdown {}") == 1);
}

TEST_CASE_FIXTURE(Sidecar, "a game that is over asks Agones for its deletion, and waits for it") {
  Program server = start("--ticks 1 --dump end.json");
  CHECK(hears("/shutdown {}"));
  CHECK_FALSE(read("end.json").empty());
  server.signal(SIGTERM);
  server.expect_exit(0, "has shut down");
}

TEST_CASE_FIXTURE(Sidecar, "a server that cannot start is never ready") {
  write("bad.toml", "properties.wool = 'fluff'");
  start("bad.toml").expect_exit(2, "fluff");
  CHECK(count("/ready {}") + count("/shutdown {}") == 0);
}

}  // namespace
}  // namespace agones_test
