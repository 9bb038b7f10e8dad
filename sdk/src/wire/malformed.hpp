#pragma once

// Readers throw when a peer's bytes cannot be used. Endpoints catch that and end the one connection.

#include <string>

#include <tandem/archive.hpp>
#include <tandem/reason.hpp>

namespace tandem::wire {

/// Bytes that no correct sender makes.
using Malformed = cereal::Exception;

/// Well-formed bytes that this side will not take.
struct Refusal : Malformed {
  Refusal(ReasonCode why, const std::string& text) : Malformed(text), code(why) {}
  ReasonCode code;
};

inline void require(bool condition, const char* otherwise) { InputArchive::require(condition, otherwise); }

inline void require_within(std::uint64_t amount, std::uint64_t limit, const char* what, const char* setting) {
  if (amount <= limit) return;
  throw Refusal(ReasonCode::limit_exceeded, std::string(what) + " is " + std::to_string(amount) + ", and " + setting +
                                                " allows " + std::to_string(limit));
}

}  // namespace tandem::wire
