#include "wire/value.hpp"

#include <cereal/types/string.hpp>

namespace tandem::wire {
namespace {

using Words = std::array<Word, max_value_words>;

// The bits of an unrounded float are no shorter as a varint.
bool travels_raw(const Format& format, Kind kind) { return is_real(kind) && format.options.precision == 0; }

void write_element(OutputArchive& out, const Format& format, Kind kind, const void* stored) {
  if (is_text(kind)) {
    out(*static_cast<const std::string*>(stored));
    return;
  }
  Words words{};
  format.quantize(kind, stored, words.data());
  if (travels_raw(format, kind)) {
    out.write(words.data(), words_in(kind) * sizeof(Word));
  } else if (has_high_word(kind)) {
    for (unsigned i = 0; i < words_in(kind); i += 2) out(format.dequantize<std::int64_t>(&words[i]));
  } else {
    for (unsigned i = 0; i < words_in(kind); ++i) out(static_cast<std::int32_t>(words[i]));
  }
}

Property read_element(InputArchive& in, const Format& format, Kind kind) {
  if (is_text(kind)) {
    const std::uint64_t size = in.read_varint();
    require(size <= max_value_bytes, "a value is larger than any may be");
    return Property::from_text(kind, std::string(in.take(size)));
  }
  Words words{};
  read_words(in, format, kind, words.data());
  return value_of(format, kind, words.data());
}

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

std::uint64_t hash_element(const Format* format, Kind kind, const void* stored, std::uint64_t salt) {
  constexpr std::size_t window = 256;
  const auto hash_bytes = [](std::uint64_t hash, std::string_view bytes) {
    for (const char byte : bytes) hash = mix(hash, static_cast<std::uint8_t>(byte));
    return hash;
  };
  if (is_text(kind)) {
    const std::string_view text = *static_cast<const std::string*>(stored);
    return hash_bytes(mix(salt, text.size()), text.substr(salt % (text.size() / window + 1) * window, window));
  }
  if (format == nullptr) return hash_bytes(salt, {static_cast<const char*>(stored), fixed_size(kind)});
  Words words{};
  format->quantize(kind, stored, words.data());
  return hash_element(nullptr, kind, value_of(*format, kind, words.data()).data(), salt);
}

}  // namespace

void read_words(InputArchive& in, const Format& format, Kind kind, Word* words) {
  if (travels_raw(format, kind)) {
    in.read(words, words_in(kind) * sizeof(Word));
  } else if (has_high_word(kind)) {
    for (unsigned i = 0; i < words_in(kind); i += 2) {
      std::int64_t number = 0;
      in(number);
      format.quantize(Kind::int64, &number, words + i);
    }
  } else {
    for (unsigned i = 0; i < words_in(kind); ++i) {
      std::int32_t word = 0;
      in(word);
      words[i] = static_cast<Word>(word);
    }
  }
}

Property value_of(const Format& format, Kind kind, const Word* words) {
  return visit_fixed(kind, [&]<class Stored>(Stored) { return Property(format.dequantize<Stored>(words)); });
}

unsigned numbers_in(const Format& format) {
  return words_in(format.type.kind) / (has_high_word(format.type.kind) ? 2 : 1);
}

void append_numbers(std::vector<Number>& numbers, const Format& format, const void* stored) {
  const bool is_wide = has_high_word(format.type.kind);
  Words words{};
  format.quantize(format.type.kind, stored, words.data());
  for (std::size_t i = 0; i < numbers_in(format); ++i)
    numbers.push_back(is_wide ? format.dequantize<std::int64_t>(&words[2 * i]) : static_cast<std::int32_t>(words[i]));
}

void words_of(const Format& format, const Number* numbers, Word* words) {
  for (std::size_t i = 0; i < numbers_in(format); ++i) {
    if (has_high_word(format.type.kind)) {
      format.quantize(Kind::int64, numbers + i, words + 2 * i);
    } else {
      words[i] = static_cast<Word>(numbers[i]);
    }
  }
}

void write_value(OutputArchive& out, const Format& format, const void* stored) {
  const ValueType& type = format.type;
  if (!is_collection(type.kind)) return write_element(out, format, type.kind, stored);
  const auto& items = *static_cast<const Collection*>(stored);
  out.write_varint(items.size());
  for (const Property& element : items.elements()) write_element(out, format, type.element, element.data());
  for (const auto& [key, value] : items.entries()) {
    write_element(out, format, type.key, key.data());
    write_element(out, format, type.element, value.data());
  }
}

Property read_value(InputArchive& in, const Format& format) {
  const ValueType& type = format.type;
  if (!is_collection(type.kind)) return read_element(in, format, type.kind);
  Collection items(type.kind);
  for (std::size_t count = in.read_size(); count > 0; --count) {
    if (type.kind == Kind::list) {
      items.push_back(read_element(in, format, type.element));
    } else {
      Property key = read_element(in, format, type.key);
      items.set(std::move(key), read_element(in, format, type.element));
    }
    require(items.byte_size() <= max_value_bytes, "a collection is larger than any may be");
  }
  return items;
}

bool is_zero(const Format& format, const void* stored) {
  const Kind kind = format.type.kind;
  if (!is_fixed(kind) || kind == Kind::quat) return Property::zero(kind).equals(stored);
  Words words{};
  format.quantize(kind, stored, words.data());
  return words == Words{};
}

void write_edit(OutputArchive& out, const Format& format, const Edit& edit, Tick age) {
  out.write_varint(age << 2 | static_cast<unsigned>(edit.op));
  if (format.type.kind == Kind::list) {
    out.write_varint(edit.index);
  } else {
    write_element(out, format, format.type.key, edit.key.data());
  }
  if (edit.op != Edit::Op::erase) write_element(out, format, format.type.element, edit.value.data());
}

std::pair<Edit, Tick> read_edit(InputArchive& in, const Format& format) {
  const std::uint64_t head = in.read_varint();
  Edit edit{static_cast<Edit::Op>(head & 3)};
  require(edit.op <= Edit::Op::erase, "an edit is of no known kind");
  if (format.type.kind == Kind::list) {
    edit.index = std::min<std::uint64_t>(in.read_varint(), SIZE_MAX);  // On 32 bits, it must not wrap into range.
  } else {
    edit.key = read_element(in, format, format.type.key);
  }
  if (edit.op != Edit::Op::erase) edit.value = read_element(in, format, format.type.element);
  return {std::move(edit), head >> 2};
}

std::uint8_t fingerprint(const Format* format, Kind kind, const void* stored, std::uint64_t salt) {
  constexpr std::size_t list_window = 32;
  constexpr std::size_t largest_map = 1024;  // A map has no order in which both sides could pick a part.
  salt = mix(salt, 1);
  const auto hash = [&](const Property& element) { return hash_element(format, element.kind(), element.data(), salt); };
  if (!is_collection(kind)) return static_cast<std::uint8_t>(hash_element(format, kind, stored, salt) >> 56);

  const auto& items = *static_cast<const Collection*>(stored);
  std::uint64_t sum = items.size();
  const std::size_t first = salt % (items.size() / list_window + 1) * list_window;
  for (std::size_t i = first; i < std::min(first + list_window, items.elements().size()); ++i) {
    sum = mix(sum, hash(items.elements()[i]));
  }
  if (items.size() <= largest_map) {
    for (const auto& [key, value] : items.entries()) sum += mix(3 * hash(key), hash(value));
  }
  return static_cast<std::uint8_t>(mix(salt, sum) >> 56);
}

}  // namespace tandem::wire
