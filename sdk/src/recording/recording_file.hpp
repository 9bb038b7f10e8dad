#pragma once

// A recording's file: a line that names the format, and then blocks with checksums. See docs/recording-format.md.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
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
  std::string notes;  ///< What the snapshot stream does not tell, as Notes. Mostly empty.
};

/// Says how fast the ticks pass from one of them on, until the next label.
struct Label {
  Tick from = 0;
  int tick_rate = 0;
  ClientId client;
};

struct SeekPoint {
  std::uint64_t offset;  ///< Of a key's first frame.
  Tick whole_at;         ///< The tick of its last.
};

/// Learns the labels and the seek points as the blocks pass.
struct Index {
  void note(const Frame& frame, std::uint64_t offset);
  Tick first_tick() const { return std::max(points.front().whole_at, labels.front().from); }

  std::vector<Label> labels;
  std::vector<SeekPoint> points;
  Tick last_tick = 0;
  std::uint64_t open_key = 0;
};

class FileWriter {
 public:
  /// Never replaces a file. A secret one is its owner's alone.
  static Result<FileWriter> create(const std::string& path, bool secret);
  /// Writes what would be the file into `bytes`.
  static FileWriter in_memory(std::string& bytes);

  /// Before the first frame, and before the first at another tick rate.
  Status write(const Label& label);
  Status write(const Frame& frame);
  /// Appends the index, or removes a file that has no frames.
  Status finish(Tick last_tick);
  std::uint64_t size() const { return size_; }

 private:
  Status write_block(unsigned kind, std::uint64_t number, std::string_view body);
  Status write_label(const Label& label);

  std::string name_;
  std::filesystem::path path_;
  std::ofstream file_;
  std::string* memory_ = nullptr;
  std::uint64_t size_ = 0;
  Index index_;
};

class FileReader {
 public:
  /// Succeeds only if there is a seek point.
  static Result<FileReader> open(const std::string& path);
  static Result<FileReader> in_memory(const std::string& bytes);

  std::uint32_t format() const { return format_; }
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
  static Result<FileReader> begin(FileReader recording);
  Status read_format();
  Status read_label(std::uint64_t& offset, Index& index);
  bool read_index();
  bool is_cut_at(std::uint64_t offset, const std::optional<Head>& head) const;
  void scan();
  bool fetch(std::uint64_t offset, char* bytes, std::size_t size);
  std::optional<Head> head_at(std::uint64_t offset);
  bool read_body(std::uint64_t offset, const Head& head, std::string& body);

  std::string name_;
  std::unique_ptr<std::istream> file_;
  std::uint32_t format_ = 0;
  std::uint64_t size_ = 0;
  std::uint64_t file_offset_ = 0;  // Seeking empties the stream's buffer, so it is done only to get elsewhere.
  std::uint64_t offset_ = 0;
  std::uint64_t frames_end_ = 0;
  Index index_;
  bool is_cut_off_ = false;
  Status end_status_;
};

}  // namespace tandem::recording
