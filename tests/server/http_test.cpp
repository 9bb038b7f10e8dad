// The admin port under requests that are idle, slow or huge. Every connection here is to the test's own server.

#include <arpa/inet.h>
#include <poll.h>

#include <csignal>
#include <fstream>
#include <latch>

#include "admin/http_server.hpp"
#include "operated.hpp"

namespace http_test {
namespace {

using namespace std::chrono_literals;
using namespace tandem::dedicated::admin;

/// A connection that sends only what it is told to.
class Peer {
 public:
  Peer(int port, const std::string& first_bytes) {
    const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
    const timeval patience{.tv_sec = 60};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    say(first_bytes);
  }
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() { close(socket_); }

  /// False if the server has hung up.
  bool say(const std::string& bytes) const {
    return send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  /// Sends `bytes` until the server hangs up, or 200 MB have gone. Gives how many megabytes went.
  std::size_t repeat(const std::string& bytes) const {
    std::size_t sent = 0;
    while (sent < 200'000'000 && say(bytes)) sent += bytes.size();
    return sent / 1'000'000;
  }
  /// Up to `most` bytes of the reply, or what there is until the server hangs up.
  std::string hear(std::size_t most = 1 << 16) const {
    std::string bytes(most, '\0');
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(recv(socket_, bytes.data(), most, MSG_WAITALL), 0)));
    return bytes;
  }
  std::string status() const { return hear(12).erase(0, 9); }
  bool has_news() const {
    pollfd wanted{socket_, POLLIN, 0};
    return poll(&wanted, 1, 0) > 0;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

int port_of(const Operated& server) { return std::stoi(server.url.substr(server.url.rfind(':') + 1)); }

struct Visited : Folder {
  std::string start_of(const std::string& request, bool with_token) const {
    return request + " HTTP/1.1\r\n" + (with_token ? "Authorization: Bearer " + server.token + "\r\n" : "");
  }
  std::size_t peak_megabytes() const {
    std::ifstream status("/proc/" + std::to_string(server.pid()) + "/status");
    std::size_t kilobytes = 0;
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    REQUIRE(static_cast<bool>(status >> kilobytes));
    return kilobytes / 1000;
  }

  /// No deadline passes during a test, so none can stand in for what is being tested.
  Operated server{*this, "--admin-request-seconds 3600"};
  int port = port_of(server);
};

TEST_CASE_FIXTURE(Visited, "unfinished requests lock out neither probes nor the token") {
  const std::string unfinished_body = start_of("POST /api/entities", true) + "Content-Length: 9\r\n\r\n{";
  const std::string long_header = start_of("GET /", false) + "A: " + std::string(20'000, 'a');
  std::list<Peer> peers;
  for (const std::string& bytes : {std::string(), long_header, start_of("GET /", true), unfinished_body}) {
    peers.clear();
    for (int i = 0; i < 600; ++i) peers.emplace_back(port, bytes);
    CHECK(server.request("GET", "/healthz").status == 200);
    CHECK(server.request("GET", "/api/status").status == 200);
    // Room was made at the old ones' cost. The answers did not wait for the newest to time out.
    CHECK(within_a_minute([&] { return peers.front().has_news(); }));
    CHECK_FALSE(peers.back().has_news());
  }

  server.signal(SIGTERM);
  server.expect_exit(0);
}

TEST_CASE_FIXTURE(Visited, "a huge request is cut off early, and is not kept in memory") {
  const std::size_t before = peak_megabytes();
  const std::string filler(0x8000, 'a');
  const std::string long_header = "A: " + filler + "\r\n\r\n";
  std::string headers;
  while (headers.size() < filler.size()) headers += "A: b\r\n";
  for (const bool with_token : {false, true}) {
    CAPTURE(with_token);
    const std::string post = start_of("POST /api/entities", with_token);
    const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
    const std::pair<std::string, std::string> endless[] = {
        {"GET /", filler},
        {post, headers},
        {post + "A: ", filler},
        {post + "Content-Length: 200000000\r\n\r\n", filler},
        {post + "Transfer-Encoding: gzip\r\n\r\n", filler},
        {chunked, "8000\r\n" + filler + "\r\n"},
        {chunked + "1;", filler},
        {chunked + "0\r\n", headers},
    };
    for (const auto& [start, more] : endless) {
      CAPTURE(start);
      CHECK(Peer(port, start).repeat(more) < 50);  // The system's buffers take a few.
    }
    CHECK(Peer(port, post + "Content-Length: 200000000\r\n\r\n").status() == (with_token ? "413" : "401"));
    CHECK(Peer(port, post + "Content-Encoding: gzip\r\nContent-Length: 9\r\n\r\n").status() ==
          (with_token ? "415" : "401"));
    CHECK(Peer(port, post + long_header).status() == "431");
  }
  CHECK(peak_megabytes() < before + 50);
  CHECK(server.request("GET", "/api/status").status == 200);
}

TEST_CASE_FIXTURE(Folder, "the admin port's limits are settings") {
  write("limits.toml", "[properties]\nname = \"string\"\n");
  const Operated server(*this,
                        "limits.toml --admin-body-bytes 2000000 --admin-connections 16 --admin-request-seconds 3600 "
                        "--admin-reply-seconds 3600");
  const auto spawn = [&](std::size_t bytes) {
    return server.request("POST", "/api/entities", R"({"properties": {"name": ")" + std::string(bytes, 'a') + "\"}}");
  };
  CHECK(spawn(2'000'000).status == 413);
  for (int i = 0; i < 4; ++i) CHECK(spawn(1'500'000).status == 201);
  std::list<Peer> peers;
  for (int i = 0; i < 17; ++i) peers.emplace_back(port_of(server), "");
  CHECK(within_a_minute([&] { return peers.front().has_news(); }));

  INFO("a page of large entities ends early, and the next one has the rest");
  const Operated::Json page = server.get("/api/entities");
  CHECK(page["entities"].size() == 3);
  const Operated::Json rest = server.get("/api/entities?after=" + page["next"].get<std::string>());
  CHECK(rest["entities"].size() == 1);
  CHECK(rest["next"].is_null());
}

TEST_CASE_FIXTURE(Visited, "a request is read as it was meant") {
  const auto reply_to = [&](const std::string& request, const std::string& rest = "\r\n") {
    return doctest::String(Peer(port, start_of(request, true) + rest).hear().c_str());
  };
  const std::string type = server.get("/api/schema")["types"].at(0);
  const std::string body = R"({"type": ")" + type + "\"}";
  std::string chunks;
  for (const char byte : body) chunks += std::string("1\r\n") + byte + "\r\n";
  CHECK(reply_to("POST /api/entities", "Transfer-Encoding: chunked\r\n\r\n" + chunks + "0\r\n\r\n") ==
        doctest::Contains("201 Created"));
  CHECK(reply_to("HEAD /api/status") == doctest::Contains("200 OK"));
  CHECK(reply_to("GET /api/entities?limit=1&limit=2") == doctest::Contains("limit is given twice"));
  CHECK(reply_to("DELETE /api/entities/1?id=2") == doctest::Contains("id is given twice"));
  for (const char* wrong : {"GET /api/entities/", "GET /api/entities/1/2", "PUT /api/entities/1", "GET api/status"})
    CHECK(reply_to(wrong) == doctest::Contains("there is no such route"));
  CHECK(reply_to("GET /") == doctest::Contains("Content-Security-Policy: default-src 'self'"));
}

/// An HttpServer with small limits, which admits all but "/probe".
struct Small : HttpHandler {
  std::optional<HttpReply> screen(const HttpRequest& request) override {
    return request.path == "/probe" ? std::optional(error(200, "")) : std::nullopt;
  }
  HttpReply answer(const HttpRequest& request) override {
    ++begun;
    if (request.path == "/wait") go_on.wait();
    return error(200, std::string(request.path == "/large" ? large : 0, 'a'));
  }
  HttpReply error(int status, const std::string& message) override { return {status, "text/plain", message}; }

  int listen(const tandem::dedicated::AdminLimits& limits) {
    return *http.emplace(*this, limits).listen({"127.0.0.1"});
  }
  static std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\n\r\n"; }

  static constexpr std::size_t large = 40'000'000;  ///< More than the system's buffers take.
  std::atomic<int> begun = 0;
  std::latch go_on{1};
  std::optional<HttpServer> http;
};

TEST_CASE_FIXTURE(Small, "a peer that trickles is cut off at its deadline") {
  const int port = listen({.request_time = 1s, .reply_time = 1s});
  const Peer headers(port, "GET / HTTP/1.1\r\nA: ");
  const Peer body(port, "POST / HTTP/1.1\r\nContent-Length: 999999\r\n\r\n");
  const Peer reader(port, get("/large"));
  std::size_t heard = 0;
  for (int round = 0; !headers.has_news() || !body.has_news() || round < 25; ++round) {
    REQUIRE(round < 600);
    headers.say("a");
    body.say("a");
    heard += reader.hear(large / 100).size();
    std::this_thread::sleep_for(100ms);
  }
  CHECK(heard + reader.hear(large).size() < large);
}

TEST_CASE_FIXTURE(Small, "a peer that does not read gives way, and slow answers hold up no probe") {
  const int port = listen({.connections = 4, .request_time = 60s});
  const Peer deaf(port, get("/large"));
  CHECK(deaf.status() == "200");
  const Peer first(port, get("/wait"));
  const Peer second(port, get("/wait"));
  CHECK(within_a_minute([&] { return begun == 3; }));
  CHECK(deaf.hear(large).size() < large);

  CHECK(Peer(port, get("/third")).status() == "503");
  CHECK(Peer(port, get("/probe")).status() == "200");
  go_on.count_down();
  CHECK(first.status() == "200");
  CHECK(second.status() == "200");
}

TEST_CASE_FIXTURE(Small, "a burst of requests waits its turn") {
  const int port = listen({.request_time = 60s});
  std::list<Peer> peers;
  for (int i = 0; i < 100; ++i) peers.emplace_back(port, get("/wait"));
  CHECK(Peer(port, get("/probe")).status() == "200");
  go_on.count_down();
  for (const Peer& peer : peers) CHECK(peer.status() == "200");
}

TEST_CASE_FIXTURE(Small, "a request that has waited too long for a thread is not carried out") {
  const int port = listen({.request_time = 2s});
  std::list<Peer> peers;
  for (int i = 0; i < 8; ++i) peers.emplace_back(port, get("/wait"));
  CHECK(within_a_minute([&] { return begun == 8; }));
  const Peer late(port, get("/late"));
  CHECK(Peer(port, get("/probe")).status() == "200");
  std::this_thread::sleep_for(2500ms);
  go_on.count_down();
  CHECK(late.status() == "503");
  CHECK(begun == 8);
}

TEST_CASE_FIXTURE(Small, "unfinished bodies and unread replies share a fixed amount of memory") {
  const int port = listen({.request_time = 1h, .reply_time = 1h});
  const Peer small(port, "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\na");
  std::list<Peer> peers;
  for (int i = 0; i < 50; ++i)
    peers.emplace_back(port, "POST / HTTP/1.1\r\nContent-Length: 1000001\r\n\r\n" + std::string(1'000'000, 'a'));
  CHECK(within_a_minute([&] { return std::ranges::count_if(peers, &Peer::has_news) >= 16; }));
  CHECK_FALSE(peers.back().has_news());

  const Peer deaf(port, get("/large"));
  CHECK(deaf.status() == "200");
  CHECK(Peer(port, get("/large")).hear(large).size() == large);
  CHECK(deaf.hear(large).size() < large);
  small.say("a");
  CHECK(small.status() == "200");
}

TEST_CASE_FIXTURE(Small, "stopping waits for no peer") {
  const int port = listen({.request_time = 1h, .reply_time = 1h});
  const Peer idle(port, "");
  const Peer headers(port, "GET / HTTP/1.1\r\nA: ");
  const Peer body(port, "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n");
  const Peer deaf(port, get("/large"));
  CHECK(deaf.status() == "200");
  http.reset();
  for (const Peer* peer : {&idle, &headers, &body}) CHECK(peer->hear().empty());
  CHECK(deaf.hear(large).size() < large);
}

}  // namespace
}  // namespace http_test
