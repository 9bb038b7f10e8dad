// The layouts are those of https://www.sqlite.org/fileformat.html.

#include "store/wal.hpp"

#include <cstdint>
#include <fstream>
#include <string_view>

namespace tandem::store {
namespace {

constexpr std::size_t wal_header_bytes = 32, frame_header_bytes = 24;

std::uint32_t big_endian_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t number = 0;
  for (const char byte : bytes.substr(offset, 4)) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

/// Empty if the file ends first.
std::string bytes_at(std::ifstream& file, std::uint64_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(bytes.data(), static_cast<std::streamsize>(count)) ? bytes : std::string();
}

/// Whether the WAL belongs to the file. The file's header must be the one from just before the WAL's first commit, or
/// one that a checkpoint has copied from the WAL.
bool continues(std::ifstream& wal, const std::string& wal_header, const std::string& file_header) {
  const auto count_in = [](std::string_view header) { return big_endian_at(header, 68); };
  const bool file_uses_wal = file_header[18] == 2;
  const std::uint64_t frame_bytes = frame_header_bytes + big_endian_at(wal_header, 8);
  bool has_seen_header = false;
  for (std::uint64_t offset = wal_header_bytes;; offset += frame_bytes) {
    const std::string frame = bytes_at(wal, offset, frame_header_bytes + sqlite_header_bytes);
    const bool has_same_salt = !frame.empty() && frame.compare(8, 8, wal_header, 16, 8) == 0;
    if (!has_same_salt) return !has_seen_header;  // The rest is left over from an earlier log.
    if (!file_uses_wal) return false;
    if (big_endian_at(frame, 0) != 1) continue;  // Only page 1 has the header.
    const std::string_view header = std::string_view(frame).substr(frame_header_bytes);
    // Other programs' commits, such as a game's to its own tables, leave the count as it is.
    if (header == file_header || (!has_seen_header && count_in(header) - count_in(file_header) <= 1)) return true;
    has_seen_header = true;
  }
}

}  // namespace

bool is_foreign_wal(const std::string& wal_path, const std::function<std::string()>& read_header) {
  std::ifstream wal;
  wal.rdbuf()->pubsetbuf(nullptr, 0);  // Each read must see the file as it is now.
  wal.open(wal_path, std::ios::binary);
  const std::string wal_header = bytes_at(wal, 0, wal_header_bytes);
  const std::string file_header = read_header();
  if (wal_header.empty() || file_header.empty() || continues(wal, wal_header, file_header)) return false;
  // Check again, since a running server may have checkpointed between the two reads.
  return read_header() == file_header && bytes_at(wal, 0, wal_header_bytes) == wal_header;
}

}  // namespace tandem::store
