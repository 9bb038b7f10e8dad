#pragma once

#include <cstdint>

namespace tandem {

/// The audiences that one client belongs to for one entity, as bits. Zero means that it cannot see the entity.
using AudienceMask = std::uint32_t;

namespace audience {

constexpr AudienceMask everyone = 1;
constexpr AudienceMask owner = 2;
constexpr AudienceMask others = 4;
constexpr AudienceMask nearby = 8;
/// Each property that names a room for an audience has a bit of its own.
constexpr AudienceMask room(unsigned number) { return AudienceMask{16} << number; }

/// A client that sees the entity and has no other tie to it.
constexpr AudienceMask non_owner = everyone | others;

}  // namespace audience
}  // namespace tandem
