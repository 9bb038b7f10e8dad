// Keys, tickets and their files.

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>

#include <tandem/keys.hpp>
#include <tandem/ticket.hpp>

#include "transport/ticket_checker.hpp"

namespace tandem {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

struct Folder {
  Folder() { fs::create_directory(root); }
  ~Folder() { fs::remove_all(root); }

  std::string write(const char* name, const std::string& text) const {
    std::ofstream(root / name, std::ios::binary) << text;
    fs::permissions(root / name, fs::perms::owner_read | fs::perms::owner_write);
    return path_of(name);
  }

  std::string path_of(const char* name) const { return (root / name).string(); }

  fs::path root = fs::temp_directory_path() / ("tandem-" + ServerSecretKey::generate().public_key().text());
};

template <class Outcome>
bool fails_with(const Outcome& outcome, std::string_view words) {
  return !outcome && outcome.error().message.find(words) != std::string::npos;
}

TEST_CASE_FIXTURE(Folder, "a secret key's file is its owner's alone, and is never overwritten") {
  const auto key = ServerSecretKey::generate();
  const std::string path = path_of("server.key");
  REQUIRE(key.save(path));
  CHECK(fails_with(ServerSecretKey::generate().save(path), "exists"));
  CHECK(fails_with(key.public_key().save(path), "exists"));

  const auto loaded = ServerSecretKey::load(path);
  REQUIRE(loaded);
  CHECK(loaded->public_key() == key.public_key());

#ifndef _WIN32
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  for (const int mode : {0400, 0440, 0640}) {
    fs::permissions(path, fs::perms(mode));
    CHECK(ServerSecretKey::load(path));
  }
  for (const int mode : {0444, 0604, 0602, 0660}) {
    fs::permissions(path, fs::perms(mode));
    CHECK(fails_with(ServerSecretKey::load(path), "chmod 600"));
  }
#endif
}

TEST_CASE_FIXTURE(Folder, "a public key's file can be replaced, and may come from Windows") {
  const auto key = TicketSecretKey::generate().public_key();
  const std::string path = write("ticket.pub", "\xef\xbb\xbf" + key.text() + " \r\n\r\n");
  REQUIRE(TicketPublicKey::load(path));
  CHECK(*TicketPublicKey::load(path) == key);

  const auto newer = TicketSecretKey::generate().public_key();
  REQUIRE(newer.save(path));
  CHECK(*TicketPublicKey::load(path) == newer);
}

TEST_CASE_FIXTURE(Folder, "a public key's file says what kind it is") {
  const auto server = ServerSecretKey::generate().public_key();
  const auto ticket = TicketSecretKey::generate();
  REQUIRE(server.save(path_of("server.pub")));
  REQUIRE(ticket.public_key().save(path_of("ticket.pub")));
  CHECK(fails_with(TicketPublicKey::load(path_of("server.pub")), "found a public server key"));
  CHECK(fails_with(ServerPublicKey::load(path_of("ticket.pub")), "found a public ticket key"));
  CHECK(fails_with(ServerSecretKey::load(path_of("server.pub")), "found a public server key"));
  CHECK(fails_with(server.save(path_of("ticket.pub")), "exists"));
  CHECK(*ServerPublicKey::parse("server-public-" + server.text()) == server);
  CHECK(fails_with(ServerPublicKey::parse("server-public-12"), "found a damaged public server key"));
  CHECK(fails_with(mint_ticket(ticket, {UserId(1), {ticket.public_key().bytes}}), "was given the public ticket key"));
}

TEST_CASE_FIXTURE(Folder, "the wrong file is named for what it is, and never quoted") {
  const auto key = TicketSecretKey::generate();
  const std::string secret = write("secret", key.text());
  CHECK(fails_with(TicketPublicKey::load(secret), "found a secret ticket key"));
  CHECK(fails_with(ServerSecretKey::load(secret), "found a secret ticket key"));
  CHECK_FALSE(fails_with(ServerSecretKey::load(secret), key.text().substr(20, 16)));
  CHECK(fails_with(TicketSecretKey::parse(key.public_key().text()), "found a public key"));
  CHECK(fails_with(TicketSecretKey::parse(key.text().substr(0, 60)), "damaged"));
  CHECK(fails_with(TicketPublicKey::parse(std::string(62, 'a') + "zz"), "64 hex digits"));
  CHECK(fails_with(TicketPublicKey::load(write("empty", "\n")), "found nothing"));
  CHECK(fails_with(TicketPublicKey::load(path_of("absent")), "No such file"));
  CHECK(fails_with(TicketPublicKey::load(root.string()), "cannot read"));
  CHECK(fails_with(TicketPublicKey::load(write("wide", {'a', '\0'})), "UTF-16"));
  CHECK(fails_with(TicketPublicKey::load(write("long", std::string(5000, 'a'))), "too long"));
}

struct Gate {
  static constexpr ReasonCode admitted{0};

  std::string mint(std::chrono::seconds lifetime = 60s) const {
    return *mint_ticket(issuer, {.user = UserId(7), .server_key = server, .lifetime = lifetime, .issued = issued});
  }

  ReasonCode show(std::string_view text, std::chrono::seconds after = 1s) {
    const auto verdict = checker.admit(text, {start + after + set_by, steady + after});
    return std::holds_alternative<Reason>(verdict) ? std::get<Reason>(verdict).code : admitted;
  }

  TicketSecretKey issuer = TicketSecretKey::generate();
  ServerPublicKey server = ServerSecretKey::generate().public_key();
  std::chrono::system_clock::time_point start{1'800'000'000s + 500us};
  std::chrono::system_clock::time_point issued = start;
  std::chrono::steady_clock::time_point steady;
  std::chrono::seconds set_by{0};  ///< How far the server's clock has been set since the start.
  transport::TicketChecker checker{issuer.public_key(), server, {start, steady}, 4};
};

TEST_CASE_FIXTURE(Gate, "a ticket carries its user, server key and data") {
  std::string data(max_ticket_data, '\xff');
  data[1] = '\0';
  const auto text = mint_ticket(issuer, {.user = UserId(~0ULL), .server_key = server, .data = data, .issued = start});
  REQUIRE(text);
  CHECK(text->size() < 900);
  CHECK(read_ticket(*text + "\r\n")->server_key == server);

  const auto ticket = std::get<Ticket>(checker.admit(*text, {start, steady}));
  CHECK(ticket.user == UserId(~0ULL));
  CHECK(ticket.data == data);

  CHECK(fails_with(mint_ticket(issuer, {.user = UserId(1), .server_key = server, .data = data + 'x'}), "512"));
  CHECK(fails_with(mint_ticket(issuer, {.user = UserId(1), .server_key = server, .lifetime = 25h}), "lifetime"));
  CHECK(fails_with(mint_ticket(issuer, {.user = UserId(1)}), "server's public key"));
  CHECK(fails_with(mint_ticket(issuer, {.server_key = server}), "user"));
}

TEST_CASE_FIXTURE(Gate, "each bad ticket is refused by name") {
  const std::string text = mint();
  for (std::size_t i = 1; i < text.size(); ++i) {
    std::string changed = text;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    CHECK(show(changed) == ReasonCode::ticket_forged);
    CHECK(show(text.substr(0, i)) == ReasonCode::ticket_forged);
  }
  CHECK(show(std::string(100'000, 'A')) == ReasonCode::ticket_forged);
  CHECK(show(*mint_ticket(TicketSecretKey::generate(), *read_ticket(text))) == ReasonCode::ticket_forged);
  CHECK(show(*mint_ticket(issuer, {.user = UserId(7), .server_key = {{1}}})) == ReasonCode::wrong_server_key);
  CHECK(show("") == ReasonCode::ticket_required);
  CHECK(show(text, 60s) == ReasonCode::ticket_expired);
  CHECK(show(text) == admitted);
  CHECK(show(text + '\n') == ReasonCode::ticket_reused);
  CHECK(show(text + '=') == ReasonCode::ticket_reused);
}

TEST_CASE_FIXTURE(Gate, "no used ticket comes back") {
  const std::string text = mint(10s);
  REQUIRE(show(text) == admitted);
  SUBCASE("after a restart") { checker = {issuer.public_key(), server, {start + 1s, steady + 1s}}; }
  SUBCASE("after the clock is set back") { REQUIRE(show(mint(), 30s) == admitted); }
  SUBCASE("after more tickets than are remembered") {
    for (int i = 0; i < 4; ++i) REQUIRE(show(mint()) == admitted);
  }
  CHECK(show(text, 2s) != admitted);
}

TEST_CASE_FIXTURE(Gate, "a ticket from a clock that is ahead works once, whenever the server restarts") {
  issued = start + 10s;
  const std::string text = mint();
  for (auto restart = 1s; restart < 20s; ++restart) {
    checker = {issuer.public_key(), server, {start, steady}};
    int joins = 0;
    for (auto after = 0s; after < 30s; ++after) {
      if (after == restart) checker = {issuer.public_key(), server, {start + after, steady + after}};
      joins += show(text, after) == admitted ? 1 : 0;
    }
    CHECK(joins == 1);
  }
}

TEST_CASE_FIXTURE(Gate, "fresh tickets work once a clock that was fast has been corrected, and old ones do not") {
  const std::string used = mint();
  REQUIRE(show(used) == admitted);
  issued = start + 100s;
  REQUIRE(show(mint(), 100s) == admitted);

  set_by = -1h;
  issued = start - 1h + 200s;
  CHECK(show(mint(), 201s) == admitted);
  issued = start - 1h - 5s;
  CHECK(show(mint(1h), 201s) == ReasonCode::ticket_expired);
  CHECK(show(used, 1h + 1s) == ReasonCode::ticket_reused);
}

TEST_CASE_FIXTURE(Gate, "a ticket's file is private, and replaces only a ticket") {
  const Folder folder;
  const std::string path = folder.write("ticket", mint());
#ifndef _WIN32
  fs::permissions(path, fs::perms::others_read, fs::perm_options::add);
  CHECK(fails_with(load_ticket(path), "chmod 600"));
#endif

  const std::string text = mint();
  REQUIRE(save_ticket(path, text));
  REQUIRE(load_ticket(path));
  CHECK(*load_ticket(path) == text);
  CHECK(fails_with(save_ticket(folder.write("key", issuer.text()), text), "exists"));
}

}  // namespace
}  // namespace tandem
