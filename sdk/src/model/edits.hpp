#pragma once

// What an edit would do to a collection, and which edits lie between two collections.

#include <functional>

#include <tandem/collection.hpp>

namespace tandem::detail {

bool in_bounds(const Collection& items, const Edit& edit);
/// The element that the edit overwrites or erases, or null.
const Property* displaced_by(const Collection& items, const Edit& edit);
std::size_t byte_size_after(const Collection& items, const Edit& edit);

/// Gives, in order, edits that turn `from` into `to`, each with the element it displaces or an empty one.
void for_each_difference(const Collection& from, const Collection& to,
                         const std::function<void(const Edit&, const Property& old)>& visit);

}  // namespace tandem::detail
