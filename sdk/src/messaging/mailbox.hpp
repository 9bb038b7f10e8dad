#pragma once

#include <deque>
#include <unordered_map>

#include <tandem/archive.hpp>

#include "messaging/letter.hpp"
#include "messaging/stream.hpp"
#include "wire/outbox.hpp"

namespace tandem::messaging {

/// One side of a session's letters. Each form travels once, over the reliable stream, and then goes by its number.
class Mailbox {
 public:
  void send(const Envelope& envelope, const Letter& letter, StreamWriter& stream);
  /// As an item, which is never sent again.
  void send_once(const Envelope& envelope, const Letter& letter, StreamWriter& stream, wire::Outbox& outbox);
  /// In the stream, of the last send().
  std::uint64_t last_mark() const { return last_mark_; }

  // These read a message of the stream after its topic, or the content of an item. They throw Malformed.
  void learn_form(InputArchive& in);
  Mail open(InputArchive& in) const;

 private:
  struct Known {
    std::uint32_t number;
    std::uint64_t mark;  // In the stream.
  };

  /// Gives bytes_: a first byte for the caller to set, the envelope and the letter.
  std::string& seal(const Envelope& envelope, const Letter& letter, StreamWriter& stream, Delivery delivery);

  std::unordered_map<std::string, Known> told_;
  std::vector<std::string> learned_;
  std::string bytes_;
  std::uint64_t last_mark_ = 0;
};

/// Letters that wait for their turn.
class Tray {
 public:
  bool empty() const { return mail_.empty(); }
  std::size_t size() const { return mail_.size(); }
  std::size_t weight() const { return weight_; }
  Mail& front() { return mail_.front(); }

  /// Throws Refusal if they would weigh more than `max_queued_bytes`.
  void push(Mail mail, std::size_t max_queued_bytes);
  Mail pop();

 private:
  std::deque<Mail> mail_;
  std::size_t weight_ = 0;
};

}  // namespace tandem::messaging
