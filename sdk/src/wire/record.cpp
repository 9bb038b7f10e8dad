#include "wire/record.hpp"

#include <limits>

#include "wire/bits.hpp"

namespace tandem::wire {
namespace {

// The high half of an item's first byte.
constexpr unsigned has_net_index = 16, has_owner = 32, has_values = 64, is_complete = 128;
constexpr unsigned is_acknowledged = 16;

template <class T>
T get(InputArchive& in) {
  T value{};
  in(value);
  return value;
}

void write_first_byte(OutputArchive& out, ItemKind kind, unsigned flags) {
  out(static_cast<std::uint8_t>(first_byte_of(kind) | flags));
}

unsigned flags_of(const RecordHeader& header) {
  return (header.net_index ? has_net_index : 0) | (header.owner ? has_owner : 0) |
         (header.valued.empty() ? 0 : has_values) | (header.complete ? is_complete : 0);
}

unsigned read_first_byte(InputArchive& in, RecordHeader& header) {
  const auto flags = get<std::uint8_t>(in);
  header.clear();
  header.kind = kind_of_item(static_cast<char>(flags));
  require((flags & 1) == 0 && header.kind <= ItemKind::left, "a record is of no known kind");
  if ((flags & has_owner) != 0) header.owner = ClientId();
  if ((flags & has_net_index) != 0) header.net_index = 0;
  header.complete = (flags & is_complete) != 0;
  return flags;
}

void read_sets(InputArchive& in, RecordHeader& header, unsigned flags) {
  if (header.net_index) read_set(in, header.tuple);
  if ((flags & has_values) != 0) read_set(in, header.valued);
  if (header.complete) read_set(in, header.bare);
}

}  // namespace

// A bitmap or a list of gaps, whichever is shorter.
void write_set(OutputArchive& out, const PropertySet& set) {
  if (set.empty() || (set.back() < 63 && set.back() + 2 <= 7 * (set.size() + 1))) {
    std::uint64_t bitmap = 0;
    for (const std::uint32_t property : set) bitmap |= std::uint64_t{2} << property;
    return out.write_varint(bitmap);
  }
  out.write_varint(set.size() << 1 | 1);
  std::uint32_t next = 0;
  for (const std::uint32_t property : set) {
    out.write_varint(property - next);
    next = property + 1;
  }
}

void read_set(InputArchive& in, PropertySet& set) {
  set.clear();
  const std::uint64_t head = in.read_varint();
  if ((head & 1) == 0) {
    for (std::uint64_t rest = head >> 1; rest != 0; rest &= rest - 1) set.push_back(std::countr_zero(rest));
    return;
  }
  std::uint64_t next = 0;
  for (std::uint64_t count = head >> 1; count > 0; --count) {
    next += get<std::uint32_t>(in);
    require(next < std::numeric_limits<std::int32_t>::max(), "a property's number is too large");
    set.push_back(static_cast<std::uint32_t>(next++));
  }
}

void RecordHeader::clear() {
  type = 0;
  owner.reset();
  net_index.reset();
  complete = false;
  for (PropertySet* set : {&tuple, &valued, &bare}) set->clear();
}

void RecordHeader::write(OutputArchive& out) const {
  write_start(out);
  if (net_index) out(*net_index);
  write_sets(out);
}

void RecordHeader::write_start(OutputArchive& out) const {
  write_first_byte(out, kind, flags_of(*this));
  life.write(out);
  if (kind == ItemKind::spawn) out(type);
  if (owner) out(owner->value());
}

void RecordHeader::write_sets(OutputArchive& out) const {
  if (net_index) write_set(out, tuple);
  if (!valued.empty()) write_set(out, valued);
  if (complete) write_set(out, bare);
}

void RecordHeader::write_shape(OutputArchive& out) const {
  write_first_byte(out, kind, flags_of(*this));
  out(life.born);
  if (kind == ItemKind::spawn) out(type);
  write_sets(out);
}

void RecordHeader::read(InputArchive& in) {
  const unsigned flags = read_first_byte(in, *this);
  life = Life::read(in);
  if (kind == ItemKind::spawn) in(type);
  if (owner) owner = ClientId(get<std::uint32_t>(in));
  if (net_index) net_index = get<std::uint32_t>(in);
  read_sets(in, *this, flags);
}

void RecordHeader::read_shape(InputArchive& in) {
  const unsigned flags = read_first_byte(in, *this);
  life = {EntityId(), in.read_varint()};
  if (kind == ItemKind::spawn) in(type);
  read_sets(in, *this, flags);
}

void Fragment::write(OutputArchive& out) const {
  write_first_byte(out, ItemKind::fragment, 0);
  life.write(out);
  out(age, total, offset, bytes.size());
  out.write(bytes.data(), bytes.size());
}

Fragment Fragment::read(InputArchive& in) {
  in.take(1);
  Fragment fragment{Life::read(in)};
  in(fragment.age, fragment.total, fragment.offset);
  fragment.bytes = in.take(in.read_varint());
  require(fragment.offset <= fragment.total && fragment.bytes.size() <= fragment.total - fragment.offset,
          "a fragment lies outside its record");
  return fragment;
}

std::string_view read_message_item(InputArchive& in) {
  require(get<std::uint8_t>(in) == first_byte_of(ItemKind::message), "a client sent state");
  return in.take(in.read_varint());
}

void Check::write(OutputArchive& out) const {
  write_first_byte(out, ItemKind::check,
                   (acknowledged ? is_acknowledged : 0) | (owner ? has_owner : 0) | (complete ? is_complete : 0));
  out(id.value());
  if (!id) return out.write_varint(entities);
  if (owner) out(owner.value());
  write_set(out, properties);
  out.write(fingerprints.data(), fingerprints.size());
}

Check Check::read(InputArchive& in) {
  const auto flags = get<std::uint8_t>(in);
  Check check{.id = EntityId(in.read_varint()),
              .acknowledged = (flags & is_acknowledged) != 0,
              .complete = (flags & is_complete) != 0};
  if (!check.id) {
    in(check.entities);
    return check;
  }
  if ((flags & has_owner) != 0) check.owner = ClientId(get<std::uint32_t>(in));
  read_set(in, check.properties);
  check.fingerprints = in.take(check.properties.size());
  return check;
}

}  // namespace tandem::wire
