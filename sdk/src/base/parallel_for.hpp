#pragma once

#include <cstddef>
#include <functional>

namespace tandem {

using RangeBody = std::function<void(std::size_t begin, std::size_t end)>;
/// Splits the indexes below `count` into ranges, and returns when `body` has had them all. Several threads may be in
/// `body` at once.
using ParallelFor = std::function<void(std::size_t count, const RangeBody& body)>;

/// The ParallelFor of code that has no threads.
inline void serial_for(std::size_t count, const RangeBody& body) { body(0, count); }

}  // namespace tandem
