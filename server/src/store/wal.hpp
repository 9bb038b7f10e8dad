#pragma once

// SQLite replays FILE-wal onto whatever FILE holds. If FILE is overwritten with a copy after a crash, that mixes two
// worlds. So each commit increments `application_id` in the file's header, which ties the WAL to the state before it.

#include <cstddef>
#include <functional>
#include <string>

namespace tandem::store {

inline constexpr std::size_t sqlite_header_bytes = 100;

/// Whether the log at `wal_path` was written for another file than the one whose header `read_header` gives.
bool is_foreign_wal(const std::string& wal_path, const std::function<std::string()>& read_header);

}  // namespace tandem::store
