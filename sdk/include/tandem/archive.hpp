#pragma once

// The cereal archives that Tandem uses on the wire. Integers are varints, and the reader is safe on hostile bytes:
// it allocates at most one container element for each byte of input, and bounds the depth of nesting.
// Like all of cereal, they need exceptions and RTTI, and report bad input by throwing cereal::Exception.
//
// An archive that is used directly puts values end to end. to_bytes() and from_bytes() also let structs gain members:
//
// - The outermost struct ends where the bytes end. Each struct inside it comes after a varint of its size, and has its
//   own class version. A reader skips what it does not know, and leaves alone the members that the writer lacked.
// - Bytes with such a size begin with a mark, since earlier releases saved nested structs end to end.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <cereal/cereal.hpp>

#include <tandem/detail/archived_types.hpp>
#include <tandem/ids.hpp>

namespace tandem {

static_assert(std::endian::native == std::endian::little, "floats are copied as they lie in memory");

namespace detail {

/// For a value that begins with a varint or a bool: zero spelled in two bytes, which no writer ever did.
inline constexpr std::string_view short_mark{"\x80\x00", 2};
/// For any other value. As a float or a double it is a signalling NaN, which no arithmetic gives.
inline constexpr std::string_view long_mark{"\x80\x00\xa5\xff\x9c\xd3\xf5\xff", 8};

}  // namespace detail

class OutputArchive : public cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision> {
  using Base = cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision>;

 public:
  /// Appends to `bytes`.
  explicit OutputArchive(std::string& bytes) : Base(this), bytes_(bytes) {}

  /// What to_bytes() does. `found`, if given, gets each EntityId in the value.
  template <class T>
  static std::string encode(const T& value, std::vector<EntityId>* found = nullptr) {
    std::string bytes;
    OutputArchive archive(bytes);
    archive.references = found;
    archive.sizes_structs_ = true;
    archive.write_members(value);
    if (archive.has_sized_struct_ || bytes.starts_with(detail::long_mark)) {
      const bool looks_long = bytes.starts_with(detail::long_mark.substr(detail::short_mark.size()));
      bytes.insert(0, archive.begins_with_varint_ && !looks_long ? detail::short_mark : detail::long_mark);
    }
    return bytes;
  }

  template <class... Ts>
  OutputArchive& operator()(const Ts&... values) {
    (write_value(values), ...);
    return *this;
  }
  OutputArchive& operator&(const auto& value) { return (*this)(value); }
  OutputArchive& operator<<(const auto& value) { return (*this)(value); }

  void write(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }

  void write_varint(std::uint64_t value) {
    begins_with_varint_ |= bytes_.empty();
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  std::size_t size() const { return bytes_.size(); }

  std::vector<EntityId>* references = nullptr;  ///< When set, it gets each EntityId that is saved.

 private:
  template <class T>
  void write_value(const T& value) {
    if constexpr (detail::GameStruct<T, OutputArchive>) {
      if (sizes_structs_) return write_sized(value);
    }
    write_members(value);
  }

  template <class T>
  void write_members(const T& value) {
    detail::require_safe_to_read<T>();
    if constexpr (detail::InstanceOf<T, cereal::NameValuePair>) {
      write_value(value.value);
    } else {
      Base::operator()(value);
    }
  }

  // An archive tells a class's version only once, which might be in a part that a reader skips. So each has its own.
  template <class T>
  void write_sized(const T& value) {
    const std::size_t start = bytes_.size();
    OutputArchive inner(bytes_);
    inner.references = references;
    inner.sizes_structs_ = has_sized_struct_ = true;
    inner.write_members(value);
    const std::size_t end = bytes_.size();
    inner.write_varint(end - start);
    std::rotate(bytes_.data() + start, bytes_.data() + end, bytes_.data() + bytes_.size());
  }

  std::string& bytes_;
  bool sizes_structs_ = false;
  bool has_sized_struct_ = false;
  bool begins_with_varint_ = false;
};

class InputArchive : public cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision> {
  using Base = cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision>;

 public:
  /// Each struct, container, optional and pointer is a level.
  static constexpr int max_depth = 32;

  /// `bytes` must outlive the archive.
  explicit InputArchive(std::string_view bytes) : Base(this), rest_(bytes), elements_left_(bytes.size()) {}

  /// What from_bytes() does, except that it throws.
  template <class T>
  static void decode(std::string_view bytes, T& value) {
    InputArchive archive(bytes);
    if (bytes.starts_with(detail::long_mark)) {
      archive.take_mark(detail::long_mark);
    } else if (bytes.starts_with(detail::short_mark)) {
      archive.short_mark_at_ = bytes.size();
    }
    archive.read_members(value, detail::GameStruct<T, OutputArchive>);
    require(!archive.has_unsized_struct_ || archive.rest_.empty(),
            "a nested struct that was saved without its size has changed since");
  }

  template <class... Ts>
  InputArchive& operator()(Ts&&... values) {
    (read_value(values), ...);
    return *this;
  }
  InputArchive& operator&(auto&& value) { return (*this)(value); }
  InputArchive& operator>>(auto&& value) { return (*this)(value); }

  static void require(bool condition, const char* otherwise) {
    if (!condition) throw cereal::Exception(otherwise);
  }

  /// What has not been read yet.
  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    require(size <= rest_.size(), "the bytes end too early");
    const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(size));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void read(void* data, std::size_t size) { take(size).copy(static_cast<char*>(data), size); }

  std::uint64_t read_varint() {
    if (rest_.size() == short_mark_at_) [[unlikely]]
      take_mark(detail::short_mark);
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      require(shift < 63 || byte <= 1, "an integer has more than 64 bits");
      value |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }

  /// Reads the length of a container, which the caller may then allocate.
  std::size_t read_size() {
    const std::uint64_t size = read_varint();
    require(size <= rest_.size() && size <= elements_left_, "a container is longer than the bytes that hold it");
    elements_left_ -= size;
    return static_cast<std::size_t>(size);
  }

 private:
  /// Leaves the member as it is. It is out of line, and takes the address, or g++ would warn in the game's build that
  /// cereal's own variables, which never get here, may be used uninitialized.
  void skip_lacking(void* member);

  void take_mark(std::string_view mark) {
    take(mark.size());
    sizes_structs_ = true;
  }

  template <class T>
  void read_value(T& value) {
    if constexpr (detail::InstanceOf<T, cereal::NameValuePair>) {
      read_value(value.value);
    } else if (may_lack_ && rest_.empty()) {
      skip_lacking(const_cast<std::remove_const_t<T>*>(std::addressof(value)));
      if constexpr (detail::InstanceOf<T, cereal::SizeTag>) value.size = 0;
    } else if constexpr (detail::GameStruct<T, OutputArchive>) {
      if (sizes_structs_) return read_sized(value);
      has_unsized_struct_ = true;
      read_members(value, false);
    } else {
      read_members(value, false);
    }
  }

  template <class T>
  void read_members(T& value, bool may_lack) {
    detail::require_safe_to_read<std::remove_const_t<T>>();
    if constexpr (std::is_class_v<T> || std::is_array_v<T>) {
      constexpr int levels = detail::Wrapper<T> ? 0 : 1;
      depth_ += levels;
      require(depth_ <= max_depth, "values are nested more than 32 deep");
      const bool outer = std::exchange(may_lack_, may_lack);
      Base::operator()(value);
      may_lack_ = outer;
      depth_ -= levels;
    } else {
      Base::operator()(value);
    }
  }

  template <class T>
  void read_sized(T& value) {
    // cereal's maps and sets leave an element's members uninitialised, and its vectors reuse elements.
    if constexpr (std::is_default_constructible_v<T> && std::is_move_assignable_v<T>) {
      if (!may_lack_) value = T();
    }
    InputArchive inner(take(read_varint()));
    inner.sizes_structs_ = true;
    inner.depth_ = depth_;
    inner.elements_left_ = elements_left_;
    // A load_and_construct reads into variables that have no defaults.
    inner.read_members(value, !detail::InstanceOf<T, cereal::memory_detail::LoadAndConstructLoadWrapper>);
    elements_left_ = inner.elements_left_;
  }

  std::string_view rest_;
  std::size_t elements_left_;
  /// The bytes that are left where a short mark may lie. It is one only if a varint is read there.
  std::size_t short_mark_at_ = SIZE_MAX;
  int depth_ = 0;
  int lacking_ = 0;
  bool may_lack_ = false;  ///< Whether the next value is a member of the struct that ends where the bytes do.
  bool sizes_structs_ = false;
  bool has_unsized_struct_ = false;
};

template <class T>
  requires std::is_arithmetic_v<T>
void save(OutputArchive& archive, const T& value) {
  if constexpr (std::is_floating_point_v<T> || (sizeof(T) == 1 && !std::is_same_v<T, bool>)) {
    archive.write(&value, sizeof value);
  } else if constexpr (std::is_signed_v<T>) {
    const auto doubled = static_cast<std::uint64_t>(value) << 1;
    archive.write_varint(value < 0 ? ~doubled : doubled);
  } else {
    archive.write_varint(value);
  }
}

template <class T>
  requires std::is_arithmetic_v<T>
void load(InputArchive& archive, T& value) {
  if constexpr (std::is_floating_point_v<T> || (sizeof(T) == 1 && !std::is_same_v<T, bool>)) {
    archive.read(&value, sizeof value);
  } else {
    const std::uint64_t raw = archive.read_varint();
    const auto largest = static_cast<std::uint64_t>((std::numeric_limits<T>::max)());
    const std::uint64_t magnitude = std::is_signed_v<T> ? raw >> 1 : raw;
    InputArchive::require(magnitude <= largest, "an integer is too large for its type");
    value = static_cast<T>(std::is_signed_v<T> && (raw & 1) != 0 ? ~magnitude : magnitude);
  }
}

template <class T>
void save(OutputArchive& archive, const cereal::SizeTag<T>& tag) {
  archive.write_varint(tag.size);
}

template <class T>
void load(InputArchive& archive, cereal::SizeTag<T>& tag) {
  tag.size = archive.read_size();
}

template <class T>
void save(OutputArchive& archive, const cereal::BinaryData<T>& binary) {
  archive.write(binary.data, static_cast<std::size_t>(binary.size));
}

template <class T>
void load(InputArchive& archive, cereal::BinaryData<T>& binary) {
  archive.read(binary.data, static_cast<std::size_t>(binary.size));
}

// Only a class's version comes this way, and it is never lacking.
template <class T>
void save(OutputArchive& archive, const cereal::NameValuePair<T>& pair) {
  archive(pair.value);
}

template <class T>
void load(InputArchive& archive, cereal::NameValuePair<T>& pair) {
  static_cast<cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision>&>(archive)(pair.value);
}

}  // namespace tandem

CEREAL_SETUP_ARCHIVE_TRAITS(tandem::InputArchive, tandem::OutputArchive)
