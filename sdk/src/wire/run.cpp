#include "wire/run.hpp"

#include <cassert>

namespace tandem::wire {
namespace {

// The top bits of a run's first byte hold its age, up to this one. The excess follows.
constexpr unsigned age_shift = 5, long_age = 7;
// A magnitude starts with its width less one, up to this. The excess follows.
constexpr unsigned width_bits = 4, long_width = 15;
// How many numbers differ from the base is told as a gamma and this many low bits.
constexpr unsigned count_low_bits = 2;

// What each record of a packed run starts with.
namespace tag {
constexpr unsigned bits = 2;
constexpr unsigned end = 0, like_previous = 1, like_kept = 2, new_shape = 3;
}  // namespace tag

// It wraps, as does the sum that undoes it.
std::uint64_t minus(Number number, Number base) {
  return static_cast<std::uint64_t>(number) - static_cast<std::uint64_t>(base);
}
bool is_negative(std::uint64_t difference) { return difference >> 63 != 0; }
std::uint64_t magnitude_of(std::uint64_t difference) { return is_negative(difference) ? 0 - difference : difference; }

}  // namespace

std::size_t RunWriter::bits_of(Number number, Number base) {
  if (number == base) return 0;
  const unsigned width = width_of(magnitude_of(minus(number, base)));
  return width_bits + (width > long_width ? gamma_width(width - long_width) : 0) + width;
}

std::size_t RunWriter::bits_of(std::span<const Number> numbers, const Number* base, std::size_t limit) {
  std::size_t bits = 0;
  std::uint32_t count = 0;
  std::uint32_t gap = 1;
  for (std::size_t i = 0; i < numbers.size() && bits < limit; ++i, ++gap) {
    const Number from = base != nullptr ? base[i] : 0;
    if (numbers[i] == from) continue;
    bits += gamma_width(std::exchange(gap, 0)) + bits_of(numbers[i], from);
    ++count;
  }
  return bits + gamma_width((count >> count_low_bits) + 1) + count_low_bits;
}

RunWriter::RunWriter(std::string& bytes, ItemKind kind, Tick age) : bytes_(bytes), start_(bytes.size()), kind_(kind) {
  put(first_byte_of(kind) | std::min<Tick>(age, long_age) << age_shift, 8);
  if (age >= long_age) put_gap(age - long_age + 1);
}

void RunWriter::put_list(std::span<const EntityId> ids) {
  put_magnitude(ids.front().value());
  for (std::size_t i = 1; i < ids.size(); ++i) {
    put(1, 1);
    put_gap(ids[i].value() - ids[i - 1].value());
  }
}

void RunWriter::put_move(unsigned slot, std::span<const Number> tuple, const RecordParts& spawn) {
  assert(tuple.size() <= spawn.numbers.size());
  if (!std::exchange(is_empty_, false)) put(1, 1);
  put(slot, kept_slot_bits);
  put_numbers(tuple, spawn.numbers.data());
}

void RunWriter::put_first_slot(std::optional<unsigned> slot) {
  put(slot ? 1 : 0, 1);
  if (slot) put(*slot, kept_slot_bits);
}

void RunWriter::put_record(const RecordParts& record, std::optional<std::uint32_t> net_index,
                           std::string_view other_values, const Base& base) {
  const RecordParts* const like = base.parts;
  assert(like == nullptr || (like->shape == record.shape && (base.slot || like->id == last_id_)));
  put(like == nullptr ? tag::new_shape : (base.slot ? tag::like_kept : tag::like_previous), tag::bits);
  if (like == nullptr) put_bytes(record.shape);
  if (base.slot) put(*base.slot, kept_slot_bits);

  if (std::exchange(is_empty_, false) && like != nullptr) last_id_ = like->id;
  put_change(record.id.value() - std::exchange(last_id_, record.id).value() - 1);
  if (record.owner) put_change(minus(record.owner->value(), like != nullptr ? like->owner->value() : 0));
  if (net_index) put_gap(*net_index + 1 - std::exchange(next_index_, *net_index + 1));
  put_numbers(record.numbers, like != nullptr ? like->numbers.data() : nullptr);
  if (!other_values.empty()) put_bytes(other_values);
}

void RunWriter::finish() {
  kind_ == ItemKind::packed ? put(tag::end, tag::bits) : put(0, 1);
  put_bytes({});
}

// At most 32 bits, and `value` has no others set.
void RunWriter::put(std::uint64_t value, unsigned count) {
  pending_ |= value << pending_count_;
  pending_count_ += count;
  if (pending_count_ < 32) return;
  bytes_.append(reinterpret_cast<const char*>(&pending_), 4);
  pending_ >>= 32;
  pending_count_ -= 32;
}

// Pads to a whole byte first.
void RunWriter::put_bytes(std::string_view bytes) {
  bytes_.append(reinterpret_cast<const char*>(&pending_), (pending_count_ + 7) / 8);
  bytes_ += bytes;
  pending_ = pending_count_ = 0;
}

// For 1 <= value < 2^16.
void RunWriter::put_gamma(std::size_t value) {
  const auto narrow = static_cast<std::uint32_t>(value);
  put(gamma_bits(narrow), gamma_width(narrow));
}

void RunWriter::put_magnitude(std::uint64_t magnitude) {
  unsigned rest = width_of(magnitude) - 1;
  put(std::min(rest, long_width), width_bits);
  if (rest >= long_width) put_gamma(rest - long_width + 1);
  for (unsigned count = 0; rest != 0; rest -= count, magnitude >>= count) {
    count = std::min(rest, 32U);
    put(magnitude & low_bits(count), count);
  }
}

void RunWriter::put_gap(std::uint64_t gap) {
  put(gap != 1 ? 1 : 0, 1);
  if (gap != 1) put_magnitude(gap - 1);
}

void RunWriter::put_difference(std::uint64_t difference) {
  put(is_negative(difference) ? 1 : 0, 1);
  put_magnitude(magnitude_of(difference));
}

void RunWriter::put_change(std::uint64_t change) {
  put(change != 0 ? 1 : 0, 1);
  if (change != 0) put_difference(change);
}

void RunWriter::put_numbers(std::span<const Number> numbers, const Number* base) {
  const auto difference = [&](std::size_t i) { return minus(numbers[i], base != nullptr ? base[i] : 0); };
  std::size_t count = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) count += difference(i) != 0 ? 1 : 0;
  put_gamma((count >> count_low_bits) + 1);
  put(count & low_bits(count_low_bits), count_low_bits);
  for (std::size_t i = 0, gap = 1; i < numbers.size(); ++i, ++gap) {
    if (difference(i) == 0) continue;
    put_gamma(std::exchange(gap, 0));
    put_difference(difference(i));
  }
}

void RunReader::open(InputArchive& in, Tick tick) {
  const auto first_byte = static_cast<std::uint8_t>(in.take(1).front());
  kind_ = kind_of_item(static_cast<char>(first_byte));
  bits_.emplace(in.rest());
  Tick age = first_byte >> age_shift;
  if (age == long_age) age += get_gap() - 1;
  require(age < tick && (age != 0 || kind_ != ItemKind::moves), "a run of records has an impossible age");
  tick_ = tick;
  since_ = age != 0 ? tick - age : 0;
  is_first_ = true;
  next_index_ = 0;
  next_slot_.reset();
  if (kind_ == ItemKind::packed && bits_->get(1) != 0) next_slot_ = static_cast<unsigned>(bits_->get(kept_slot_bits));
}

RunReader::Found RunReader::next(InputArchive& in, RecordHeader& header) {
  if (!bits_) bits_.emplace(in.rest());
  Found found = Found::end;
  if (kind_ == ItemKind::packed) {
    found = next_packed(in, header);
  } else if (is_first_ || bits_->get(1) != 0) {
    found = kind_ == ItemKind::moves ? next_move(header) : next_in_list(header);
  }
  is_first_ = false;
  require(!bits_ || !bits_->overran(), "a run of records ends too early");
  if (found == Found::end) align(in);
  return found;
}

RunReader::Found RunReader::next_in_list(RecordHeader& header) {
  header.clear();
  header.kind = kind_ == ItemKind::left_list ? ItemKind::left : ItemKind::destroyed;
  header.life = {EntityId(is_first_ ? get_magnitude() : header.life.id.value() + get_gap())};
  numbers_.clear();
  return Found::record;
}

RunReader::Found RunReader::next_move(RecordHeader& header) {
  const KeptSpawn& spawn = kept_[bits_->get(kept_slot_bits)];
  if (spawn.tick > since_) return Found::unreadable;
  if (spawn.tick < since_) {
    get_numbers(false);
    return Found::orphan;
  }
  require(spawn.header.net_index.has_value(), "an entity with no tuple moves");
  header.clear();
  header.kind = ItemKind::update;
  header.life = spawn.header.life;
  header.net_index = spawn.header.net_index;
  header.tuple = spawn.header.tuple;
  numbers_ = spawn.numbers;
  numbers_.resize(count_numbers(header.tuple));
  get_numbers(true);
  return Found::record;
}

RunReader::Found RunReader::next_packed(InputArchive& in, RecordHeader& header) {
  const auto start = static_cast<unsigned>(bits_->get(tag::bits));
  if (start == tag::end) return Found::end;
  const EntityId previous = header.life.id;
  if (!read_base(in, header, start)) return Found::unreadable;

  header.life.id = EntityId((is_first_ ? header.life.id : previous).value() + 1 + get_change());
  if (header.owner) header.owner = ClientId(static_cast<std::uint32_t>(header.owner->value() + get_change()));
  if (header.net_index) {
    next_index_ += static_cast<std::uint32_t>(get_gap());
    header.net_index = next_index_ - 1;
  }
  get_numbers(true);
  if (std::ranges::any_of(header.valued, [&](std::uint32_t each) { return !is_fixed(catalog_[each].type.kind); }))
    align(in);

  if (next_slot_) {
    KeptSpawn& kept = kept_[(*next_slot_)++ % kept_slots];
    if (tick_ > kept.tick) {
      kept.tick = tick_;
      kept.header = header;
      kept.numbers = numbers_;
    }
  }
  return Found::record;
}

// Puts the base in `header` and `numbers_`.
bool RunReader::read_base(InputArchive& in, RecordHeader& header, unsigned start) {
  if (start == tag::like_previous) {
    require(!is_first_, "the first record of a run is like the one before");
  } else if (start == tag::like_kept) {
    // The server names only a spawn that has arrived, so if the slot holds a later one, that has replaced it.
    const KeptSpawn& kept = kept_[bits_->get(kept_slot_bits)];
    if (kept.tick == 0 || kept.tick >= tick_) return false;
    header = kept.header;
    numbers_ = kept.numbers;
  } else {
    align(in);
    header.read_shape(in);
    bits_.emplace(in.rest());
    require(header.tuple.size() + header.valued.size() + header.bare.size() <= most_packed_properties,
            "a packed record has too many properties");
    if (!catalog_.describes(header)) return false;
    numbers_.assign(count_numbers(header.tuple) + count_numbers(header.valued), 0);
  }
  return true;
}

std::size_t RunReader::count_numbers(const PropertySet& set) const {
  std::size_t count = 0;
  for (const std::uint32_t property : set) count += numbers_in(catalog_[property]);
  return count;
}

void RunReader::align(InputArchive& in) {
  in.take(bits_->bytes_read());
  bits_.reset();
}

std::uint64_t RunReader::get_magnitude() {
  auto rest = static_cast<unsigned>(bits_->get(width_bits));
  if (rest == long_width) rest += bits_->get_gamma() - 1;
  require(rest < 64, "a number has more than 64 bits");
  const std::uint64_t low = bits_->get(std::min(rest, 32U));
  return std::uint64_t{1} << rest | low | (rest > 32 ? bits_->get(rest - 32) << 32 : 0);
}

std::uint64_t RunReader::get_gap() { return bits_->get(1) != 0 ? get_magnitude() + 1 : 1; }

std::uint64_t RunReader::get_difference() { return bits_->get(1) != 0 ? 0 - get_magnitude() : get_magnitude(); }

std::uint64_t RunReader::get_change() { return bits_->get(1) != 0 ? get_difference() : 0; }

// Adds the differences to `numbers_`, or with no base only passes over them.
void RunReader::get_numbers(bool has_base) {
  std::uint64_t count = std::uint64_t{bits_->get_gamma() - 1} << count_low_bits;
  count |= bits_->get(count_low_bits);
  for (std::size_t end = 0; count > 0 && !bits_->overran(); --count) {
    end += bits_->get_gamma();
    const std::uint64_t difference = get_difference();
    if (!has_base) continue;
    require(end <= numbers_.size(), "a record has more numbers than its properties");
    numbers_[end - 1] = static_cast<Number>(static_cast<std::uint64_t>(numbers_[end - 1]) + difference);
  }
}

}  // namespace tandem::wire
