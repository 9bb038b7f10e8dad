#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include <tandem/message.hpp>

#include "wire/life.hpp"

namespace tandem::messaging {

/// A command, an event or a reply, from the call that sends it to its handler. Copies share the encoded body.
struct Message {
  enum class Kind : std::uint8_t { tell, ask, reply, refusal, redirect };
  struct Body {
    std::string names;  ///< The message's, and then its values'. They lie apart, so that they can be interned.
    std::string values;
  };
  /// The most that one with nothing awaited takes beyond its size().
  static constexpr std::size_t most_overhead = 40;

  /// Fails for a name that is too long or nested collections, or if it takes more than `most_bytes`, which `setting`
  /// sets.
  static Result<Message> encode(std::string_view name, const Row& values, Delivery delivery, std::size_t most_bytes,
                                const char* setting);
  // Both throw Malformed.
  std::string_view name() const;
  Row decode() const;

  std::size_t size() const { return body->names.size() + body->values.size(); }

  std::shared_ptr<const Body> body;
  Delivery delivery = Delivery::reliable;
  Kind kind = Kind::tell;
  wire::Life entity;  ///< A command's target, or the entity whose viewers get an event.
  Tick tick = 0;      ///< With which it left the server.
  /// The client holds the message until it has these entities as of that tick, or the server releases the tick.
  std::vector<wire::Life> awaited;
  bool awaits_view = false;  ///< Then only the release will do.
  std::uint64_t ask = 0;     ///< The number of an ask within its session, from 1; or of the one that is answered.

  bool is_answer() const { return kind == Kind::reply || kind == Kind::refusal; }
};

/// Messages that wait for their turn, to be sent or to be handled.
class MessageQueue {
 public:
  bool empty() const { return messages_.empty(); }
  std::size_t size() const { return messages_.size(); }
  /// About the memory that they take.
  std::size_t bytes() const { return bytes_; }
  Message& front() { return messages_.front(); }

  void push(Message message);
  /// For one that a peer sent. Throws Refusal if they would take more than `max_queued_bytes`.
  void push_received(Message message, std::size_t max_queued_bytes);
  Message pop();

 private:
  std::list<Message> messages_;
  std::size_t bytes_ = 0;
};

/// The command by which an owner writes properties. Its reply has a value for each that was rejected.
inline const Command<> write_command{"tandem.write"};

}  // namespace tandem::messaging
