#include <sstream>

#include "admin/api.hpp"

namespace tandem::dedicated::admin {
namespace {

/// Prometheus's text format.
class Exposition {
 public:
  /// Names that end in _total are counters, and the others gauges.
  template <class Number>
  void add(const std::string& name, const char* help, Number value) {
    head(name, help, name.ends_with("_total") ? "counter" : "gauge");
    text_ << "tandem_" << name << ' ' << Json(value) << '\n';
  }

  void add(const std::string& name, const char* help, const TickTimes& times) {
    head(name, help, "histogram");
    std::uint64_t so_far = 0;
    for (std::size_t i = 0; i < times.buckets.size(); ++i) {
      so_far += times.buckets[i];
      const std::string bound = i < TickTimes::bounds.size() ? Json(TickTimes::bounds[i]).dump() : "+Inf";
      text_ << "tandem_" << name << "_bucket{le=\"" << bound << "\"} " << Json(so_far) << '\n';
    }
    text_ << "tandem_" << name << "_sum " << Json(times.sum) << '\n';
    text_ << "tandem_" << name << "_count " << Json(times.count) << '\n';
  }

  std::string text() const { return text_.str(); }

 private:
  void head(const std::string& name, const char* help, const char* type) {
    text_ << "# HELP tandem_" << name << ' ' << help << "\n# TYPE tandem_" << name << ' ' << type << '\n';
  }

  std::ostringstream text_;
};

void expose_server(Exposition& out, Context& context) {
  out.add("tick_seconds", "Time that a tick took, with the game's update and receiving.", context.times);
  out.add("tick_period_seconds", "Time that a tick may take.", 1.0 / context.server.tick_rate());
  out.add("overruns_total", "Ticks that ended after the next was due.", context.times.overruns);
  out.add("skipped_ticks_total", "Ticks whose time was given up.", context.times.skipped);
  out.add("admin_seconds_total", "Time that the main thread gave to this port.", context.tasks.spent().count());
  out.add("entities", "Entities in the world.", context.server.entities().size());
  out.add("clients", "Sessions, with those that may yet resume.", context.health.players.load());

  const ClientStats total = context.server.stats().total();
  out.add("sent_bytes_total", "Bytes sent to clients, without packet headers.", total.bytes_sent);
  out.add("received_bytes_total", "Bytes received from clients, without packet headers.", total.bytes_received);
  out.add("sent_packets_total", "Packets sent to clients.", total.packets_sent);
  out.add("received_packets_total", "Packets received from clients.", total.packets_received);
  out.add("updates_total", "Spawns, changes and removals sent.", total.updates_sent);
  out.add("deferred_updates_total", "Updates that had to wait a tick for room.", total.updates_deferred);
  out.add("desyncs_total", "Times that a mirror was found to be wrong.", total.desyncs);
  out.add("resumes_total", "Sessions that went on after a dropped link.", total.resumes);
}

void expose_store(Exposition& out, const Store& store) {
  const StoreStats stats = store.stats();
  out.add("store_up", "1 unless the database is failing.", store.ready() ? 1 : 0);
  out.add("store_saves_total", "Transactions committed.", stats.saves);
  out.add("store_failed_saves_total", "Transactions that had to be tried again.", stats.failed_saves);
  out.add("store_written_entities_total", "Entities written.", stats.entities_written);
  out.add("store_written_bytes_total", "Bytes of entities written.", stats.bytes_written);
  out.add("store_last_save_seconds", "Time that the last transaction took.", stats.last_save_seconds);
  out.add("store_unsaved_seconds", "Play that a crash would lose now.", stats.unsaved_seconds);
  out.add("store_durable_tick", "The last tick that would survive a crash.", store.durable_tick());
  out.add("hand_offs_total", "Hand-offs to other zones.", stats.hand_offs);
  out.add("refused_hand_offs_total", "Hand-offs that failed.", stats.refused_hand_offs);
}

}  // namespace

std::string read_metrics(Context& context) {
  Exposition out;
  on_main_thread(context, [&] {
    expose_server(out, context);
    if (context.store != nullptr) expose_store(out, *context.store);
  });
  return out.text();
}

}  // namespace tandem::dedicated::admin
