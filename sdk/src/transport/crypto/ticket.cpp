// docs/security.md specifies a ticket for other languages. It is these fields, then an Ed25519 signature of them, all
// in URL-safe base64. Numbers are little-endian.
//
//   "TT1" | serial 16 | user 8 | server key 32 | issued 8 (ms since 1970) | lifetime 4 (s) | the game's data

#include <tandem/ticket.hpp>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "transport/crypto/key_file.hpp"
#include "transport/crypto/little_endian.hpp"
#include "transport/crypto/sodium.hpp"
#include "transport/ticket_checker.hpp"

namespace tandem {
namespace {

using std::chrono::milliseconds;
using transport::number_in;
using transport::store;
using transport::TicketChecker;
using WallTime = TicketChecker::WallTime;

constexpr std::array<std::uint8_t, 3> format{'T', 'T', '1'};
constexpr int base64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
// Far ahead, yet well within what the system clock can count.
constexpr milliseconds latest_issue = std::chrono::years(250);

struct Fields {
  std::array<std::uint8_t, 3> format;
  TicketChecker::Serial serial;
  std::array<std::uint8_t, 8> user;
  KeyBytes server_key;
  std::array<std::uint8_t, 8> issued;
  std::array<std::uint8_t, 4> lifetime;
};
static_assert(sizeof(Fields) == 71);

struct Decoded {
  Ticket ticket;
  TicketChecker::Serial serial;
  std::vector<std::uint8_t> bytes;

  bool signed_by(const TicketPublicKey& key) const {
    const std::size_t size = bytes.size() - crypto_sign_BYTES;
    return crypto_sign_verify_detached(&bytes[size], bytes.data(), size, key.bytes.data()) == 0;
  }
};

const char* fault_in(const Ticket& ticket) {
  const auto issued = ticket.issued.time_since_epoch();
  if (!ticket.user) return "a ticket needs a user other than 0";
  if (ticket.server_key == ServerPublicKey{}) return "a ticket needs the server's public key";
  if (ticket.data.size() > max_ticket_data) return "a ticket's data is limited to 512 bytes";
  if (ticket.lifetime.count() <= 0 || ticket.lifetime > std::chrono::seconds(max_ticket_lifetime)) {
    return "a ticket's lifetime must be from 1 second to 24 hours";
  }
  if (issued.count() < 0 || issued > latest_issue) return "a ticket must be issued between the years 1970 and 2219";
  return nullptr;
}

/// The error names the fault, for whoever is writing a login service.
Result<Decoded> decode(std::string_view text) {
  const auto refuse = [](const char* fault) {
    return Error{ErrorCode::malformed, std::string("the text is not a whole ticket: ") + fault};
  };
  constexpr std::size_t overhead = sizeof(Fields) + crypto_sign_BYTES;
  text = transport::trim(text);
  text = text.substr(0, text.find_last_not_of('=') + 1);  // Many base64 libraries pad by default.
  std::vector<std::uint8_t> bytes(overhead + max_ticket_data);
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr, base64) != 0 ||
      size < overhead) {
    return refuse("a ticket is 135 to 647 bytes in URL-safe base64, on one line; pass it on just as it was minted");
  }
  bytes.resize(size);

  Fields fields;
  std::memcpy(&fields, bytes.data(), sizeof fields);
  if (fields.format != format) return refuse("a ticket's bytes begin with TT1");
  // Any later time is as wrong, and could overflow the clock.
  const std::uint64_t issued = std::min<std::uint64_t>(number_in(fields.issued), latest_issue.count() + 1);
  Ticket ticket{.user = UserId(number_in(fields.user)),
                .server_key = {fields.server_key},
                .data = std::string(bytes.begin() + sizeof fields, bytes.end() - crypto_sign_BYTES),
                .lifetime = std::chrono::seconds(number_in(fields.lifetime)),
                .issued = WallTime(milliseconds(issued))};
  if (const char* fault = fault_in(ticket)) return refuse(fault);
  return Decoded{std::move(ticket), fields.serial, std::move(bytes)};
}

}  // namespace

Result<std::string> mint_ticket(const TicketSecretKey& key, const Ticket& ticket) {
  if (const char* fault = fault_in(ticket)) return Error{ErrorCode::invalid_argument, fault};
  if (ticket.server_key.bytes == key.public_key().bytes)
    return Error{ErrorCode::invalid_argument,
                 "a ticket needs the public server key, but was given the public ticket key"};

  Fields fields{.format = format, .server_key = ticket.server_key.bytes};
  randombytes_buf(fields.serial.data(), fields.serial.size());
  store(ticket.user.value(), fields.user);
  store(std::chrono::floor<milliseconds>(ticket.issued).time_since_epoch().count(), fields.issued);
  store(ticket.lifetime.count(), fields.lifetime);

  const std::size_t size = sizeof fields + ticket.data.size();
  std::vector<std::uint8_t> bytes(size + crypto_sign_BYTES);
  std::memcpy(bytes.data(), &fields, sizeof fields);
  std::ranges::copy(ticket.data, bytes.begin() + sizeof fields);

  KeyBytes public_key;
  std::array<std::uint8_t, crypto_sign_SECRETKEYBYTES> expanded;
  crypto_sign_seed_keypair(public_key.data(), expanded.data(), key.bytes().data());
  crypto_sign_detached(&bytes[size], nullptr, bytes.data(), size, expanded.data());
  sodium_memzero(expanded.data(), expanded.size());

  std::string text(sodium_base64_encoded_len(bytes.size(), base64) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, bytes.data(), bytes.size(), base64);
  return text;
}

Result<Ticket> read_ticket(std::string_view text) {
  Result<Decoded> decoded = decode(text);
  if (!decoded) return decoded.error();
  return std::move(decoded->ticket);
}

Result<std::string> load_ticket(const std::string& path) {
  auto text = transport::read_key_file(path, transport::Secrecy::secret);
  if (!text) return text;
  if (const auto read = decode(*text); !read) return Error{read.error().code, path + ": " + read.error().message};
  return text;
}

Result<void> save_ticket(const std::string& path, std::string_view text) {
  if (const auto ticket = read_ticket(text); !ticket) return ticket.error();
  return transport::replace_key_file(path, text, transport::Secrecy::secret,
                                     [](std::string_view old) { return old.empty() || decode(old); });
}

TicketChecker::TicketChecker(const TicketPublicKey& issuer, const ServerPublicKey& server, const Clocks& started,
                             std::size_t capacity)
    : issuer_(issuer), server_(server), started_(started), capacity_(capacity) {
  start_sodium();
}

TicketChecker::Verdict TicketChecker::admit(std::string_view text, const Clocks& now,
                                            std::chrono::microseconds patience) {
  if (text.empty()) return Reason{ReasonCode::ticket_required, "this server admits only clients with a ticket"};
  auto decoded = decode(text);
  // Before the signature, which is dear to check each time that a waiting client asks.
  if (decoded && decoded->ticket.issued > now.wall && decoded->ticket.issued - now.wall <= patience) return TooEarly{};
  if (!decoded || !decoded->signed_by(issuer_)) {
    return Reason{ReasonCode::ticket_forged, "the ticket is damaged, or not signed with this server's ticket key"};
  }
  const Ticket& ticket = decoded->ticket;
  if (ticket.server_key != server_) return Reason{ReasonCode::wrong_server_key, "the ticket is for another server"};
  if (const auto fault = fault_in_time(ticket, now)) {
    return Reason{ReasonCode::ticket_expired, "by the server's clock the ticket " + *fault +
                                                  "; get a new one, and check that the issuer's clock agrees"};
  }
  if (!used_.emplace(ticket.issued + ticket.lifetime, decoded->serial).second) {
    return Reason{ReasonCode::ticket_reused, "the ticket has been used; get a new one for each join"};
  }
  if (used_.size() > capacity_) {
    forgotten_ = used_.begin()->first;
    used_.erase(used_.begin());
  }
  return std::move(decoded->ticket);
}

std::optional<std::string> TicketChecker::fault_in_time(const Ticket& ticket, const Clocks& now) const {
  using namespace std::chrono;
  const auto in_seconds = [](auto span) { return std::to_string(ceil<seconds>(span).count()) + " s"; };
  // If the wall clock has been set since the start, the start moves with it.
  const auto set_by = (now.wall - started_.wall) - (now.steady - started_.steady);
  const auto started = floor<milliseconds>(abs(set_by) < 1s ? started_.wall : started_.wall + set_by);
  const WallTime expiry = ticket.issued + ticket.lifetime;

  if (ticket.issued > now.wall) return "is issued " + in_seconds(ticket.issued - now.wall) + " from now";
  if (expiry <= now.wall) return "expired " + in_seconds(now.wall - expiry) + " ago";
  if (ticket.issued < started)
    return "was issued " + in_seconds(started - ticket.issued) + " before the server started";
  if (expiry <= forgotten_) return "is older than the used tickets that the server remembers";
  return std::nullopt;
}

}  // namespace tandem
