#include "store_commands.hpp"

#include <cstdio>

#include <tandem/dedicated.hpp>
#include <tandem/ticket.hpp>

#include "admin/zones.hpp"

namespace tandem::dedicated {
namespace {

Result<void> report_moved(const Result<std::uint64_t>& count, const std::string& where) {
  if (!count) return count.error();
  log(LogLevel::info, std::to_string(*count) + " entities " + where);
  return {};
}

}  // namespace

Result<void> export_world(const StoreOrder& order) {
  return report_moved(export_store(order.store, order.file), "exported to " + order.file);
}

Result<void> import_world(const StoreOrder& order) {
  return report_moved(import_store(order.store, order.file), "imported from " + order.file);
}

Result<void> back_up_world(const StoreOrder& order) {
  return report_moved(back_up_store(order.store, order.file), "backed up to " + order.file);
}

Result<void> restore_world(const StoreOrder& order) {
  const Result<Restored> restored = restore_store(order.store, order.file);
  if (!restored) return restored.error();
  if (!restored->replaced.empty()) log(LogLevel::info, "what the store held before is now in " + restored->replaced);
  return report_moved(restored->entities, "restored from " + order.file);
}

Result<void> print_zones(const StoreOrder& order) {
  const Result<std::vector<ZoneInfo>> zones = Directory(order.store).zones();
  if (!zones) return zones.error();
  std::puts(admin::zones_as_text(*zones).c_str());
  return {};
}

Result<void> write_pass(const StoreOrder& order) {
  const auto key = TicketSecretKey::load(order.signing_key_file);
  if (!key) return key.error();
  const Result<Pass> pass = Directory(order.store).pass(*key, UserId(order.user), order.zone);
  if (!pass) return pass.error();
  if (auto saved = save_ticket(order.file, pass->ticket); !saved) return saved;
  log(LogLevel::info, "wrote a ticket for zone " + pass->zone + " to " + order.file);
  std::puts(pass->address.c_str());
  return {};
}

}  // namespace tandem::dedicated
