#include "recording/recording_file.hpp"

#include <array>
#include <charconv>
#include <sstream>

#include <tandem/recording.hpp>
#include <tandem/server.hpp>

#include "base/native_path.hpp"
#include "transport/crypto/key_file.hpp"
#include "transport/crypto/little_endian.hpp"
#include "transport/crypto/sodium.hpp"
#include "wire/malformed.hpp"

namespace tandem::recording {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view signature = "Tandem recording, format ";
constexpr std::string_view name_in_memory = "the recording in memory";

// A frame's kind is the sum of those of the first three that apply to it.
namespace block {
constexpr unsigned starts_key = 1, ends_key = 2, has_notes = 8, label = 4, index = 5, end = 6;
}

constexpr std::size_t head_size = 21;
constexpr std::size_t checked_head_size = head_size - 4;
using HeadBytes = std::array<char, head_size>;

std::uint32_t checksum(std::string_view bytes) {
  constexpr std::array<std::uint8_t, crypto_shorthash_KEYBYTES> no_key{};
  std::array<std::uint8_t, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), transport::as_bytes(bytes).data(), bytes.size(), no_key.data());
  return static_cast<std::uint32_t>(transport::number_in(hash));
}

std::span<std::uint8_t> field(HeadBytes& head, std::size_t offset, std::size_t size) {
  return {reinterpret_cast<std::uint8_t*>(&head[offset]), size};
}

std::string first_line() { return std::string(signature) + std::to_string(recording_format); }

Error system_failure(const char* action, const std::string& path) {
  return {ErrorCode::io, std::string("cannot ") + action + ' ' + path + ": " + std::generic_category().message(errno)};
}

}  // namespace

void Index::note(const Frame& frame, std::uint64_t offset) {
  if (frame.starts_key) open_key = offset;
  if (frame.ends_key && open_key != 0) points.push_back({std::exchange(open_key, 0), frame.tick});
  last_tick = frame.tick;
}

Result<FileWriter> FileWriter::create(const std::string& path, bool secret) {
  const std::string line = first_line();
  const auto secrecy = secret ? transport::Secrecy::secret : transport::Secrecy::open;
  if (const auto created = transport::create_key_file(path, line, secrecy); !created) return created.error();
  FileWriter recording;
  std::error_code ignored;
  recording.name_ = path;
  recording.path_ = fs::absolute(native_path(path), ignored);
  recording.size_ = line.size() + 1;
  recording.file_.open(recording.path_, std::ios::binary | std::ios::app);
  if (!recording.file_) return system_failure("write", path);
  return recording;
}

FileWriter FileWriter::in_memory(std::string& bytes) {
  FileWriter recording;
  recording.name_ = name_in_memory;
  recording.memory_ = &(bytes = first_line() + '\n');
  recording.size_ = bytes.size();
  return recording;
}

Status FileWriter::write_block(unsigned kind, std::uint64_t number, std::string_view body) {
  if (body.size() > UINT32_MAX)
    return Error{ErrorCode::limit_exceeded, "cannot write " + name_ + ": one tick of a recording holds at most 4 GiB"};
  HeadBytes head{};
  transport::store(kind, field(head, 0, 1));
  transport::store(number, field(head, 1, 8));
  transport::store(body.size(), field(head, 9, 4));
  transport::store(checksum(body), field(head, 13, 4));
  transport::store(checksum({head.data(), checked_head_size}), field(head, checked_head_size, 4));
  if (memory_ != nullptr) {
    memory_->append(head.data(), head_size).append(body);
  } else if (!(file_ << std::string_view(head.data(), head_size) << body << std::flush)) {
    return system_failure("write", name_);
  }
  size_ += head_size + body.size();
  return {};
}

Status FileWriter::write_label(const Label& label) {
  std::string body;
  OutputArchive{body}(label.tick_rate, label.client.value());
  return write_block(block::label, label.from, body);
}

Status FileWriter::write(const Label& label) { return write_label(index_.labels.emplace_back(label)); }

Status FileWriter::write(const Frame& frame) {
  index_.note(frame, size_);
  const unsigned kind = (frame.starts_key ? block::starts_key : 0) | (frame.ends_key ? block::ends_key : 0);
  if (frame.notes.empty()) return write_block(kind, frame.tick, frame.body);
  std::string body;
  OutputArchive{body}.write_varint(frame.notes.size());
  return write_block(kind | block::has_notes, frame.tick, body.append(frame.notes).append(frame.body));
}

Status FileWriter::finish(Tick last_tick) {
  if (index_.points.empty() && memory_ == nullptr) {
    file_.close();
    std::error_code ignored;  // Another size means that the name has passed to another file.
    if (fs::file_size(path_, ignored) == size_) fs::remove(path_, ignored);
    return {};
  }
  std::string body;
  OutputArchive out(body);
  for (const SeekPoint& point : index_.points) out(point.offset, point.whole_at);
  const std::uint64_t offset = size_;
  if (Status written = write_block(block::index, last_tick, body); !written) return written;
  for (const Label& label : std::span(index_.labels).subspan(1)) {
    if (Status written = write_label(label); !written) return written;
  }
  if (Status written = write_block(block::end, offset, {}); !written || memory_ != nullptr) return written;
  file_.close();
  return file_ ? Status() : system_failure("write", name_);
}

struct FileReader::Head {
  unsigned kind;
  std::uint64_t number;  // A tick, or in the last block the offset of the index.
  std::uint64_t size;
  std::uint64_t checksum;

  bool is_frame() const { return (kind & ~block::has_notes) < block::label; }
  void describe(Frame& frame) const {
    frame.tick = number;
    frame.starts_key = (kind & block::starts_key) != 0;
    frame.ends_key = (kind & block::ends_key) != 0;
  }
};

Result<FileReader> FileReader::open(const std::string& path) {
  FileReader recording;
  recording.name_ = path;
  std::error_code error;
  recording.size_ = fs::file_size(native_path(path), error);
  if (error) return Error{ErrorCode::io, "cannot read " + path + ": " + error.message()};
  recording.file_ = std::make_unique<std::ifstream>(native_path(path), std::ios::binary);
  if (!*recording.file_) return system_failure("read", path);
  return begin(std::move(recording));
}

Result<FileReader> FileReader::in_memory(const std::string& bytes) {
  FileReader recording;
  recording.name_ = name_in_memory;
  recording.size_ = bytes.size();
  recording.file_ = std::make_unique<std::istringstream>(bytes);
  return begin(std::move(recording));
}

Result<FileReader> FileReader::begin(FileReader recording) {
  if (Status read = recording.read_format(); !read) return read.error();
  if (!recording.is_cut_at(recording.offset_, recording.head_at(recording.offset_))) {
    if (Status read = recording.read_label(recording.offset_, recording.index_); !read) return read.error();
    if (!recording.read_index()) recording.scan();
  }
  const Index& index = recording.index_;
  if (!index.points.empty() && index.first_tick() <= index.last_tick) return recording;
  if (!recording.end_status_) return recording.end_status_.error();
  return Error{ErrorCode::malformed,
               recording.name_ + " is cut off before the end of its first tick, so there is nothing to play"};
}

Status FileReader::read_format() {
  std::string line(std::min<std::uint64_t>(size_, signature.size() + 12), '\0');
  if (!fetch(0, line.data(), line.size())) return system_failure("read", name_);
  if (!line.starts_with(signature)) return Error{ErrorCode::malformed, name_ + " is not a Tandem recording"};
  std::uint32_t format = 0;
  const char* const end = std::from_chars(&line[signature.size()], line.data() + line.size(), format).ptr;
  if (*end == '\r')
    return damaged(end - line.data(), "its line ends were converted as if it were text; copy it again as binary");
  if (format == 0 || *end != '\n') return damaged(signature.size(), "it names no format");
  if (format > recording_format) {
    return Error{ErrorCode::malformed, name_ + " has format " + std::to_string(format) +
                                           ", and this version plays up to " + std::to_string(recording_format) +
                                           "; open it with a newer Tandem"};
  }
  format_ = format;
  offset_ = end + 1 - line.data();
  return {};
}

// Adds the label at the offset to the index, and moves the offset past it.
Status FileReader::read_label(std::uint64_t& offset, Index& index) {
  const std::optional<Head> head = head_at(offset);
  std::string body;
  if (!head || head->kind != block::label || !read_body(offset, *head, body))
    return damaged(offset, "its label is unreadable");
  Label label{.from = head->number};
  try {
    std::uint32_t client = 0;
    InputArchive{body}(label.tick_rate, client);
    label.client = ClientId(client);
    wire::require(label.tick_rate >= 1 && label.tick_rate <= max_tick_rate, "its tick rate is impossible");
    wire::require(index.labels.empty() || label.from >= index.labels.back().from, "its labels are out of order");
  } catch (const wire::Malformed& error) {
    return damaged(offset, error.what());
  }
  index.labels.push_back(label);
  offset += head_size + head->size;
  return {};
}

bool FileReader::read_index() {
  const std::optional<Head> end = head_at(size_ - head_size);
  const std::optional<Head> head = end && end->kind == block::end ? head_at(end->number) : std::nullopt;
  std::string body;
  if (!head || head->kind != block::index || !read_body(end->number, *head, body)) return false;
  Index index{.labels = index_.labels, .last_tick = head->number};
  for (std::uint64_t offset = end->number + head_size + head->size; offset < size_ - head_size;) {
    if (!read_label(offset, index)) return false;
  }
  try {
    for (InputArchive in(body); !in.rest().empty();) {
      const SeekPoint point{in.read_varint(), in.read_varint()};
      const Tick earliest = index.points.empty() ? 0 : index.points.back().whole_at;
      if (point.offset >= end->number || point.whole_at < earliest || point.whole_at > index.last_tick) return false;
      index.points.push_back(point);
    }
  } catch (const wire::Malformed&) {
    return false;
  }
  index_ = std::move(index);
  frames_end_ = end->number;
  return true;
}

// A head has a checksum of its own, so a wrong size is not mistaken for a cut.
bool FileReader::is_cut_at(std::uint64_t offset, const std::optional<Head>& head) const {
  return offset + head_size + (head ? head->size : 0) > size_;
}

void FileReader::scan() {
  Frame frame;
  for (frames_end_ = offset_;;) {
    const std::optional<Head> head = head_at(frames_end_);
    is_cut_off_ = is_cut_at(frames_end_, head);
    if (is_cut_off_) return;
    if (head && head->kind == block::index) {
      index_.last_tick = std::max(index_.last_tick, head->number);
      return;
    }
    if (head && head->kind == block::label) {
      end_status_ = read_label(frames_end_, index_);
      if (end_status_) continue;
      return;
    }
    if (!head || !head->is_frame() || head->number < index_.last_tick) {
      end_status_ = damaged(frames_end_, "a block's head is unreadable");
      return;
    }
    head->describe(frame);
    index_.note(frame, frames_end_);
    frames_end_ += head_size + head->size;
  }
}

Result<bool> FileReader::read(Frame& frame, Tick until) {
  std::optional<Head> head = head_at(offset_);
  for (; head && head->kind == block::label; head = head_at(offset_)) offset_ += head_size + head->size;
  if (offset_ >= frames_end_) return false;
  if (!head || !head->is_frame()) return damaged(offset_, "a block's head is unreadable");
  if (head->number > until) return false;
  if (!read_body(offset_, *head, frame.body))
    return damaged(offset_, "tick " + std::to_string(head->number) + " does not match its checksum");
  head->describe(frame);
  frame.notes.clear();
  if ((head->kind & block::has_notes) != 0) {
    try {
      InputArchive in(frame.body);
      frame.notes = in.take(in.read_varint());
      frame.body.erase(0, frame.body.size() - in.rest().size());
    } catch (const wire::Malformed& error) {
      return damaged(offset_, error.what());
    }
  }
  offset_ += head_size + head->size;
  return true;
}

Error FileReader::damaged(std::uint64_t offset, const std::string& how) const {
  return {ErrorCode::malformed, name_ + " is damaged at byte " + std::to_string(offset) + ": " + how};
}

bool FileReader::fetch(std::uint64_t offset, char* bytes, std::size_t size) {
  constexpr std::uint64_t short_skip = 4096;
  if (!*file_ || offset < file_offset_ || offset > file_offset_ + short_skip) {
    file_->clear();
    file_->seekg(static_cast<std::streamoff>(offset));
  } else if (offset != file_offset_) {
    file_->ignore(static_cast<std::streamsize>(offset - file_offset_));
  }
  file_offset_ = offset + size;
  return static_cast<bool>(file_->read(bytes, static_cast<std::streamsize>(size)));
}

std::optional<FileReader::Head> FileReader::head_at(std::uint64_t offset) {
  HeadBytes bytes{};
  if (offset > size_ - head_size || !fetch(offset, bytes.data(), head_size)) return {};
  const auto number = [&](std::size_t at, std::size_t size) { return transport::number_in(field(bytes, at, size)); };
  if (number(checked_head_size, 4) != checksum({bytes.data(), checked_head_size})) return {};
  return Head{static_cast<unsigned>(number(0, 1)), number(1, 8), number(9, 4), number(13, 4)};
}

bool FileReader::read_body(std::uint64_t offset, const Head& head, std::string& body) {
  if (offset + head_size + head.size > size_) return false;
  body.resize(head.size);
  return fetch(offset + head_size, body.data(), body.size()) && checksum(body) == head.checksum;
}

}  // namespace tandem::recording
