#pragma once

// A command, an event or a reply, as it travels.

#include <string>
#include <vector>

#include <tandem/message.hpp>

#include "wire/life.hpp"

namespace tandem::messaging {

/// A name and named values, encoded once for all who get them. The names lie apart, since they tend to repeat.
struct Letter {
  std::string form;  ///< Its name, and then those of its values.
  std::string values;

  /// Fails for a name that is too long or nested collections, or if it takes more than `most_bytes`, which `setting`
  /// sets.
  static Result<Letter> write(std::string_view name, const Row& values, Delivery delivery, std::size_t most_bytes,
                              const char* setting);
  std::size_t size() const { return form.size() + values.size(); }

  // Both throw Malformed.
  std::string_view name() const;
  Row read() const;
};

enum class Purpose : std::uint8_t { tell, ask, reply, refusal, redirect };

struct Envelope {
  /// The most that one with nothing awaited takes, with the number of its letter's form.
  static constexpr std::size_t most_overhead = 32;

  Purpose purpose = Purpose::tell;
  wire::Life entity;  ///< A command's target, or what an event's recipients see.
  /// The client holds the letter until it has these entities as of this tick, or the server releases that tick.
  std::vector<wire::Life> awaited;
  Tick tick = 0;
};

struct Mail {
  Envelope envelope;
  Letter letter;

  /// About the memory that it takes while it waits.
  std::size_t weight() const { return sizeof(Mail) + letter.size() + envelope.awaited.capacity() * sizeof(wire::Life); }
};

struct Opened {
  /// Throws Malformed.
  explicit Opened(Mail mail)
      : envelope(std::move(mail.envelope)), name(mail.letter.name()), values(mail.letter.read()) {}

  Envelope envelope;
  std::string name;
  Row values;
};

/// The command by which an owner writes properties. Its reply has a value for each that was rejected.
inline const Command<> write_command{"tandem.write"};

Row describe_refusal(const Error& error);
Error read_refusal(const Row& row);

}  // namespace tandem::messaging
