#pragma once

// A recording's file: a line that names the format, and then blocks with checksums. docs/recording.md lays it out.

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/result.hpp>

namespace tandem::recording {

/// What one tick changed. The frames of a key also tell the rest of the world, so playing can begin at its first.
struct Frame {
  Tick tick = 0;
  bool starts_key = false;
  bool ends_key = false;
  std::string body;
};

struct Header {
  int tick_rate = 0;
  ClientId client;
};

struct SeekPoint {
  std::uint64_t offset;  ///< Of a key's first frame.
  Tick whole_at;         ///< The tick of its last.
};

/// Learns the seek points from the frames as they pass.
struct Index {
  void note(const Frame& frame, std::uint64_t offset);

  std::vector<SeekPoint> points;
  Tick last_tick = 0;
  std::uint64_t open_key = 0;
};

class FileWriter {
 public:
  /// Never replaces a file. A secret one is its owner's alone.
  static Result<FileWriter> create(const std::string& path, bool secret);

  /// Once, before the first frame.
  Status write(const Header& header);
  Status write(const Frame& frame);
  /// Appends the index, or removes a file that has no frames.
  Status finish(Tick last_tick);
  std::uint64_t size() const { return size_; }

 private:
  Status write_block(unsigned kind, std::uint64_t number, std::string_view body);

  std::string name_;
  std::filesystem::path path_;
  std::ofstream file_;
  std::uint64_t size_ = 0;
  Index index_;
};

class FileReader {
 public:
  /// Succeeds only if there is a seek point.
  static Result<FileReader> open(const std::string& path);

  const Header& header() const { return header_; }
  const Index& index() const { return index_; }
  bool is_cut_off() const { return is_cut_off_; }
  /// Why nothing can be found after the last tick, if that is damage.
  const Status& end_status() const { return end_status_; }

  std::uint64_t offset() const { return offset_; }
  void go_to(std::uint64_t offset) { offset_ = offset; }
  /// Takes the next frame, unless it is later than `until` or there is none.
  Result<bool> read(Frame& frame, Tick until);
  Error damaged(std::uint64_t offset, const std::string& how) const;

 private:
  struct Head;
  Status read_format();
  Status read_header();
  bool read_index();
  void scan();
  bool fetch(std::uint64_t offset, char* bytes, std::size_t size);
  std::optional<Head> head_at(std::uint64_t offset);
  bool read_body(std::uint64_t offset, const Head& head, std::string& body);

  std::string name_;
  std::ifstream file_;
  std::uint64_t size_ = 0;
  std::uint64_t file_offset_ = 0;  // Seeking empties the stream's buffer, so it is done only to get elsewhere.
  std::uint64_t offset_ = 0;
  std::uint64_t frames_end_ = 0;
  Header header_;
  Index index_;
  bool is_cut_off_ = false;
  Status end_status_;
};

}  // namespace tandem::recording
