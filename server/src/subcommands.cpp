#include "subcommands.hpp"

#include <cstdio>

#include <tandem/dedicated.hpp>
#include <tandem/ticket.hpp>

#include "admin/zones.hpp"

namespace tandem::dedicated {
namespace {

template <class Secret>
Result<void> save_pair(const Secret& secret, const std::string& file) {
  const std::string public_file = file + ".pub";
  if (auto saved = secret.save(file); !saved) return saved;
  if (auto saved = secret.public_key().save(public_file); !saved) {
    std::remove(file.c_str());  // The secret key alone is useless, and would block a second try.
    return saved;
  }
  log(LogLevel::info, "wrote the secret key to " + file + " and the public key to " + public_file);
  return {};
}

Result<void> report_moved(const Result<std::uint64_t>& count, const std::string& where) {
  if (!count) return count.error();
  log(LogLevel::info, std::to_string(*count) + " entities " + where);
  return {};
}

}  // namespace

Result<void> make_keys(const Subcommand& given) {
  return given.key_use == "server" ? save_pair(ServerSecretKey::generate(), given.file)
                                   : save_pair(TicketSecretKey::generate(), given.file);
}

Result<void> make_ticket(const Subcommand& given) {
  const auto signing_key = TicketSecretKey::load(given.signing_key_file);
  if (!signing_key) return signing_key.error();
  const auto server_key = ServerPublicKey::load(given.server_key_file);
  if (!server_key) return server_key.error();

  const std::chrono::seconds lifetime(given.lifetime_seconds);
  const auto ticket = mint_ticket(*signing_key, {UserId(given.user), *server_key, given.ticket_data, lifetime});
  if (!ticket) return ticket.error();
  if (auto saved = save_ticket(given.file, *ticket); !saved) return saved;
  log(LogLevel::info, "wrote a ticket for user " + std::to_string(given.user) + " to " + given.file + ", good for " +
                          std::to_string(given.lifetime_seconds) + " s");
  return {};
}

Result<void> export_world(const Subcommand& given) {
  return report_moved(export_store(given.store, given.file), "exported to " + given.file);
}

Result<void> import_world(const Subcommand& given) {
  return report_moved(import_store(given.store, given.file), "imported from " + given.file);
}

Result<void> back_up_world(const Subcommand& given) {
  return report_moved(back_up_store(given.store, given.file), "backed up to " + given.file);
}

Result<void> restore_world(const Subcommand& given) {
  const Result<Restored> restored = restore_store(given.store, given.file);
  if (!restored) return restored.error();
  if (!restored->replaced.empty()) log(LogLevel::info, "what the store held before is now in " + restored->replaced);
  return report_moved(restored->entities, "restored from " + given.file);
}

Result<void> print_zones(const Subcommand& given) {
  const Result<std::vector<ZoneInfo>> zones = Directory(given.store).zones();
  if (!zones) return zones.error();
  std::puts(admin::zones_as_text(*zones).c_str());
  return {};
}

Result<void> write_pass(const Subcommand& given) {
  const auto key = TicketSecretKey::load(given.signing_key_file);
  if (!key) return key.error();
  const Result<Pass> pass = Directory(given.store).pass(*key, UserId(given.user), given.zone);
  if (!pass) return pass.error();
  if (auto saved = save_ticket(given.file, pass->ticket); !saved) return saved;
  log(LogLevel::info, "wrote a ticket for zone " + pass->zone + " to " + given.file);
  std::puts(pass->address.c_str());
  return {};
}

}  // namespace tandem::dedicated
