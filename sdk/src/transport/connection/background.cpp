// The owner's thread and the connections talk through two queues. Whichever thread holds `pump_mutex_` empties the
// outbox into the connections and fills the inbox from them.

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "base/packet_queue.hpp"
#include "transport/connection/server.hpp"
#include "transport/reasons.hpp"

namespace tandem::transport {
namespace {

using namespace std::chrono_literals;

// When the helpers leave packets unsent for this long, the owner sends them. That also bounds the outbox.
constexpr Time longest_send_delay = 10ms;
// Helpers read ahead only for an owner that polls. Otherwise datagrams wait in the socket, and deadlines stand still.
constexpr Time longest_read_ahead = 100ms;
constexpr std::size_t most_bytes_read_ahead = 4 << 20;

// Says when a helper should next read: once enough datagrams have come to be worth waking it for, and before they
// could fill a socket's buffer of the default size.
class ReadPace {
 public:
  Time next_after(std::size_t datagrams, Time now) {
    constexpr double least_batch = 48;
    constexpr double largest_batch = 128;
    constexpr double memory = 0.95;
    const Time elapsed = std::min(now - std::exchange(last_, now), longest_read_ahead);
    datagrams_ = memory * datagrams_ + static_cast<double>(datagrams);
    time_ = memory * time_ + static_cast<double>(elapsed.count());
    const auto time_for = [&](double batch) { return Time(static_cast<Time::rep>(batch * time_ / (datagrams_ + 1))); };
    return now + std::max<Time>(std::clamp<Time>(4ms, time_for(least_batch), time_for(largest_batch)), 1ms);
  }

 private:
  Time last_{0};
  double datagrams_ = 0, time_ = 0;
};

class BackgroundConnections final : public Connections, Listener {
 public:
  BackgroundConnections(std::unique_ptr<Connections> connections, ThreadPool& pool)
      : connections_(std::move(connections)), task_(pool, [this] { pump_in_background(); }) {}
  BackgroundConnections(const BackgroundConnections&) = delete;
  BackgroundConnections& operator=(const BackgroundConnections&) = delete;
  ~BackgroundConnections() override {
    Lock lock(queue_mutex_);
    reads_until_ = {};
    outbox_.take(unflushed_);
    lock.unlock();
    pump_in_background();
  }

  // It reads what has come since a helper last did, so that nothing arrives later than it would with no threads.
  void poll(Listener& listener) override {
    Lock lock(queue_mutex_);
    reads_until_ = now() + longest_read_ahead;
    if ((outbox_.empty() && !is_sending_) || is_overdue()) {
      lock.unlock();
      pump();
      lock.lock();
    }
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    arrived_.take(inbox_);
    lock.unlock();
    arrived_.drain([&](const Label& label, Bytes bytes) { tell(listener, label, bytes); });
    flush();
  }

  void send(Peer peer, Bytes bytes) override {
    if (is_open(peer)) unflushed_.add({Kind::packet, peer, known_[peer].generation}, bytes);
  }

  void close(Peer peer, const Reason& reason) override {
    if (!is_open(peer)) return;
    known_[peer].is_open = false;
    unflushed_.add({Kind::close, peer, known_[peer].generation}, encode_reason(reason));
  }

  void flush() override {
    if (unflushed_.empty()) return;
    Lock lock(queue_mutex_);
    if (outbox_.empty()) flushed_at_ = now();
    outbox_.take(unflushed_);
    const bool helpers_lag = is_overdue();
    lock.unlock();
    helpers_lag ? pump() : task_.run_soon();
  }

  bool closing() const override {
    const std::scoped_lock lock(pump_mutex_, queue_mutex_);
    return !unflushed_.empty() || !outbox_.empty() || connections_->closing();
  }

  std::size_t packet_size(Peer /*peer*/) const override { return packet_size_; }
  Time now() const override { return steady_now(); }
  ServerPublicKey server_key() const override { return server_key_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class Kind : std::uint8_t { open, packet, close };
  // A peer's number may be reused before the owner hears of it. The generation keeps the old one's packets from it.
  struct Label {
    Kind kind;
    Peer peer;
    std::uint32_t generation;
  };
  struct Known {
    std::uint32_t generation = 0;
    bool is_open = false;
  };

  bool is_open(Peer peer) const { return peer < known_.size() && known_[peer].is_open; }
  bool is_overdue() const { return !outbox_.empty() && now() - flushed_at_ > longest_send_delay; }

  void tell(Listener& listener, const Label& label, Bytes bytes) {
    if (label.kind == Kind::open) {
      known_.resize(std::max<std::size_t>(known_.size(), label.peer + 1));
      known_[label.peer] = {label.generation, true};
      listener.on_opened(label.peer);
    } else if (is_open(label.peer) && label.kind == Kind::packet) {
      listener.on_datagram(label.peer, bytes);
    } else if (is_open(label.peer)) {
      known_[label.peer].is_open = false;
      listener.on_closed(label.peer, decode_reason(bytes));
    }
  }

  void pump_in_background() try { pump(); } catch (...) {
    const Lock lock(queue_mutex_);
    error_ = std::current_exception();
  }

  void pump() {
    const Lock pumping(pump_mutex_);
    Lock lock(queue_mutex_);
    sending_.take(outbox_);
    is_sending_ = !sending_.empty();
    lock.unlock();
    sending_.drain([&](const Label& label, Bytes bytes) {
      if (label.generation != generations_[label.peer]) return;
      label.kind == Kind::packet ? connections_->send(label.peer, bytes)
                                 : connections_->close(label.peer, decode_reason(bytes));
    });
    connections_->flush();

    lock.lock();
    is_sending_ = false;
    if (now() >= reads_until_ || inbox_.size() >= most_bytes_read_ahead) return;
    lock.unlock();
    connections_->poll(*this);
    const Time next = pace_.next_after(std::exchange(packets_read_, 0), now());
    lock.lock();
    inbox_.take(read_);
    if (next < reads_until_) task_.run_at(ThreadPool::Clock::time_point(next));
  }

  void on_opened(Peer peer) override {
    generations_.resize(std::max<std::size_t>(generations_.size(), peer + 1));
    read_.add({Kind::open, peer, ++generations_[peer]}, {});
  }
  void on_datagram(Peer peer, Bytes bytes) override {
    ++packets_read_;
    read_.add({Kind::packet, peer}, bytes);
  }
  void on_closed(Peer peer, const Reason& reason) override { read_.add({Kind::close, peer}, encode_reason(reason)); }

  // Under the pump's mutex, which is taken before the other.
  mutable std::mutex pump_mutex_;
  std::unique_ptr<Connections> connections_;
  PacketQueue<Label> sending_, read_;
  std::vector<std::uint32_t> generations_;  // By peer.
  std::size_t packets_read_ = 0;
  ReadPace pace_;

  // Under the queues' mutex.
  mutable std::mutex queue_mutex_;
  PacketQueue<Label> outbox_, inbox_;
  Time flushed_at_{0};  // Of the outbox's oldest.
  Time reads_until_{0};
  bool is_sending_ = false;
  std::exception_ptr error_;

  // The owner's.
  std::size_t packet_size_ = connections_->packet_size(0);
  ServerPublicKey server_key_ = connections_->server_key();
  PacketQueue<Label> unflushed_, arrived_;
  std::vector<Known> known_;  // By peer.
  ThreadPool::Task task_;     // Last, so that it stops first.
};

}  // namespace

std::unique_ptr<Connections> run_in_background(std::unique_ptr<Connections> connections, ThreadPool& pool) {
  return std::make_unique<BackgroundConnections>(std::move(connections), pool);
}

}  // namespace tandem::transport
