#pragma once

#include <cstdint>

namespace tandem {

/// The audiences that one client belongs to for one entity, as bits. Zero means that it cannot see the entity.
using Reach = std::uint32_t;

namespace reach {

constexpr Reach everyone = 1;
constexpr Reach owner = 2;
constexpr Reach others = 4;
constexpr Reach nearby = 8;
/// Each property that names a room for an audience has a bit of its own.
constexpr Reach room(unsigned number) { return Reach{16} << number; }

/// A client that sees the entity and has no other tie to it.
constexpr Reach onlooker = everyone | others;

}  // namespace reach
}  // namespace tandem
