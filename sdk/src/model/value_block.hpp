#pragma once

// The block that holds one entity's values, as its layout arranges them.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <tandem/collection.hpp>
#include <tandem/detail/layout.hpp>

namespace tandem::detail {

struct LoggedEdit : Edit {
  Tick tick = 0;  ///< Of the ChangeSet that it belongs to.
};

/// A collection in an entity, with its latest edits. Starts with the Collection, so a pointer to one reads as both.
struct StoredCollection {
  using Edits = std::span<const LoggedEdit>;

  /// The edits that turn its state at the end of `tick` into the present one, or nothing if the log lacks some.
  /// In a map's edits, `insert` means that the key was new.
  std::optional<Edits> edits_after(Tick tick) const;
  void record(Edit edit, Tick tick);
  /// Takes the new items, and logs the edits that lead to them if those are few.
  void replace(const Collection& with, Tick now);
  void forget_edits(Tick now);

  Collection items;
  Tick complete_after = 0;  ///< The log has every edit of the ticks after this one.
  /// Valid from `first_logged` on. It is kept no larger than the collection, which could be sent instead.
  std::vector<LoggedEdit> log;
  std::uint32_t first_logged = 0;
  std::uint32_t logged_bytes = 0;
};

std::size_t stored_size(Kind kind);

/// Each column must be constructed, moved into or copied into once, and destroyed once.
void construct_value(const Column& column, std::byte* block);
void destroy_value(const Column& column, std::byte* block);
/// Constructs the value in `to`, and destroys it in `from`.
void move_value(const Column& from_column, std::byte* from, const Column& to_column, std::byte* to);
void copy_values(const Layout& layout, const std::byte* from, std::byte* to, Tick now);
void destroy_values(const Layout& layout, std::byte* block);

Property read_value(const Column& column, const std::byte* block);
/// Keeps the buffer unless it is far too large.
void write_text(std::string& stored, std::string_view text);
/// `value` must have the column's type.
void write_value(const Column& column, std::byte* block, const Property& value, Tick now);

}  // namespace tandem::detail
