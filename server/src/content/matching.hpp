#pragma once

// Tells which entry of the files is which entry of the last start.

#include <span>

#include "content/entry.hpp"

namespace tandem::content {

enum class Likeness : std::uint8_t {
  edited,  ///< They differ in one value, or agree in more than they differ in.
  close,   ///< They differ in nothing, or agree in more than they differ in.
};

/// For each of `now`, the one of `before` that it continues, or null. An entry with an ID is known by it. Otherwise it
/// is known by its values, among the entries of its part and type, and the order only settles ties. Two with different
/// IDs are paired only if they are the same in all else.
std::vector<const Entry*> match(std::span<const Entry* const> before, std::span<const Entry* const> now,
                                Likeness likeness);

/// How alike two entries are, where more is better. None if they are too different to be one.
std::optional<int> score(const Entry& before, const Entry& now, Likeness likeness);

/// Between the positions that both rows have, or 0 if they share none.
double distance(const Row& from, const Row& to);

}  // namespace tandem::content
