#include <doctest/doctest.h>

#include <csignal>
#include <thread>

#include <tandem/ticket.hpp>

#include "config/server_options.hpp"
#include "programs.hpp"

namespace {

struct Keys : Folder {
  Keys() {
    for (const char* pair : {"server server.key", "server other.key", "ticket ticket.key", "ticket forger.key"})
      tandem_server(*this, std::string("keygen ") + pair).expect_exit(0, ".key.pub");
  }

  void mint(const std::string& file, const std::string& signer, const std::string& server) const {
    tandem_server(*this, "ticket " + file + " --user 42 --signing-key " + signer + " --server-key " + server + ".pub")
        .expect_exit(0, "user 42");
  }

  /// The end of a secret's text, which its file has and no output may.
  std::string secret_in(const std::string& file) const {
    const std::string text = read(file);
    REQUIRE(text.size() > 40);
    return text.substr(text.size() - 40, 32);
  }
};

bool allowed(const tandem::dedicated::Config& config) { return static_cast<bool>(server_options(config)); }

}  // namespace

TEST_CASE("only loopback is served without a ticket key or --allow-anonymous") {
  const Keys folder;
  CHECK(allowed({}));
  for (const char* address : {"127.0.0.1:1", "127.8.9.10:0", "localhost:7777", "[::1]:1"})
    CHECK(allowed({.listen = address}));
  for (const char* address : {"0.0.0.0:7777", ":7777", "192.0.2.1:1", "127.example:1", "127.0.0.1.example:1",
                              "localhost.example:1", "0127.0.0.1:1", "[::]:1", "[2001:db8::1]:1", ""}) {
    CAPTURE(address);
    CHECK_FALSE(allowed({.listen = address}));
    CHECK(allowed({.listen = address, .allow_anonymous = true}));
    CHECK(allowed({.listen = address, .ticket_key_file = folder / "ticket.key.pub"}));
  }

  // With --check nothing is bound, whichever way this goes.
  tandem_server(folder, "--check --listen 0.0.0.0:7777").expect_exit(2, "--ticket-key FILE, or --allow-anonymous");
  tandem_server(folder, "--check --listen 0.0.0.0:7777 --allow-anonymous=false")
      .expect_exit(2, "not a loopback address");
  tandem_server(folder, "--check --listen 0.0.0.0:7777 --allow-anonymous").expect_exit(0, "valid");
}

TEST_CASE("a pinned key admits its server and no other") {
  const Keys folder;
  const RunningServer server(folder, "--key server.key");
  server.visit("--server-key other.key.pub").expect_exit(1, "reason 11, \"the server's key is");
  CHECK(server.output().find("joined") == std::string::npos);
  server.visit("--server-key server.key.pub --seconds 2").expect_exit(0, "1 of 1 clients synced");
}

TEST_CASE("a ticket admits once, and each bad one is refused by name") {
  const Keys folder;
  RunningServer server(folder, "--key server.key --ticket-key ticket.key.pub");
  folder.mint("good", "ticket.key", "server.key");
  folder.mint("forged", "forger.key", "server.key");
  folder.mint("elsewhere", "ticket.key", "other.key");
  tandem_server(folder, "ticket expired --user 7 --lifetime 1 --signing-key ticket.key --server-key server.key.pub")
      .expect_exit(0);

  Program admitted = server.visit("--ticket good");
  server.await(" is user 42");
  server.visit("--ticket good").expect_exit(1, "the ticket has been used");
  server.visit("").expect_exit(1, "only clients with a ticket");
  server.visit("--ticket forged").expect_exit(1, "not signed with this server's ticket key");
  server.visit("--ticket elsewhere").expect_exit(1, "the server's key is");
  server.visit("--ticket good --clients 2").expect_exit(2, "one for each");

  const auto ticket = tandem::read_ticket(folder.read("expired"));
  REQUIRE(ticket);
  std::this_thread::sleep_until(ticket->issued + ticket->lifetime);
  server.visit("--ticket expired").expect_exit(1, "the ticket expired");

  server.signal(SIGTERM);
  server.expect_exit(0);
  admitted.expect_exit(0, "1 of 1 clients synced");
  const std::string printed = server.output() + admitted.output();
  CHECK(printed.find("joined") == printed.rfind("joined"));
  for (const char* file : {"server.key", "good", "forged", "expired"})
    CHECK(printed.find(folder.secret_in(file)) == std::string::npos);
}

TEST_CASE("keys may be mounted read-only for a group, and swapped ones are refused by name") {
  const Keys folder;
  folder.write("admin.token", "a-token-of-enough-length");
  for (const char* file : {"server.key", "ticket.key", "admin.token"})
    std::filesystem::permissions(folder / file, std::filesystem::perms(0440));
  const std::string check = "--check --admin 0 --key server.key --ticket-key ";
  const std::string mint = "ticket t --user 1 --signing-key ticket.key --server-key ";
  tandem_server(folder, check + "ticket.key.pub").expect_exit(0);
  tandem_server(folder, check + "server.key.pub").expect_exit(2, "found a public server key");
  tandem_server(folder, mint + "ticket.key.pub").expect_exit(1, "found a public ticket key");
  tandem_server(folder, "keygen ticket stranger.key").expect_exit(0);
  tandem_server(folder, check + "ticket.key.pub --store w.db --signing-key stranger.key").expect_exit(2, "not a pair");

  // The files of version 0.1 hold only the digits.
  for (const char* file : {"server.key.pub", "ticket.key.pub"})
    folder.write(file, folder.read(file).substr(std::string_view("server-public-").size()));
  tandem_server(folder, check + "ticket.key.pub").expect_exit(0);
  tandem_server(folder, mint + "server.key.pub").expect_exit(0);
  tandem_server(folder, check + "server.key.pub").expect_exit(2, "found this server's own public key");
  tandem_server(folder, mint + "ticket.key.pub").expect_exit(1, "was given the public ticket key");
}

TEST_CASE("secrets stay in private files, which are never overwritten") {
  namespace fs = std::filesystem;
  const Keys folder;
  folder.mint("good", "ticket.key", "server.key");
  for (const char* file : {"server.key", "ticket.key", "good"})
    CHECK(fs::status(folder / file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

  const std::string pair = folder.read("server.key") + folder.read("server.key.pub");
  tandem_server(folder, "keygen server server.key").expect_exit(1, "server.key");
  tandem_server(folder, "ticket server.key --user 1 --signing-key ticket.key --server-key server.key.pub")
      .expect_exit(1, "server.key");
  CHECK(folder.read("server.key") + folder.read("server.key.pub") == pair);

  Program mixed_up = tandem_server(folder, "--listen 127.0.0.1:0 --key server.key --ticket-key ticket.key");
  mixed_up.expect_exit(2, "ticket.key");
  CHECK(mixed_up.output().find(folder.secret_in("ticket.key")) == std::string::npos);

  fs::permissions(folder / "server.key", fs::perms::others_read, fs::perm_options::add);
  tandem_server(folder, "--listen 127.0.0.1:0 --key server.key").expect_exit(2, "chmod");
}
