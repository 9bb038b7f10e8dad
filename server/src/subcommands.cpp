#include "subcommands.hpp"

#include <atomic>
#include <csignal>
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

std::atomic<int> stop_signal = 0;

/// Runs a job so that a signal lets it remove what it has half written, and then ends the program. A second signal ends
/// it at once, as when the database does not answer. So does the first if the job uses a pipe, which may block for
/// ever.
template <class Job>
auto run_tidily(Job job, const Subcommand& given) {
  const auto note = [](int number) {
    stop_signal = number;
    std::signal(number, SIG_DFL);
  };
#ifdef SIGHUP
  const auto signals = {SIGINT, SIGTERM, SIGHUP};
#else
  const auto signals = {SIGINT, SIGTERM};
#endif
  for (const int number : signals) {
    if (given.file != "-" && std::signal(number, note) == SIG_IGN) std::signal(number, SIG_IGN);  // As under nohup.
  }
  auto outcome = job(given.store, given.file, {.log = log, .cancelled = [] { return stop_signal != 0; }});
  if (!outcome && stop_signal != 0) std::raise(stop_signal);
  return outcome;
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
  return report_moved(run_tidily(export_store, given), "exported to " + given.file);
}

Result<void> import_world(const Subcommand& given) {
  return report_moved(run_tidily(import_store, given), "imported from " + given.file);
}

Result<void> back_up_world(const Subcommand& given) {
  return report_moved(run_tidily(back_up_store, given), "backed up to " + given.file);
}

Result<void> restore_world(const Subcommand& given) {
  const Result<Restored> restored = run_tidily(restore_store, given);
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
