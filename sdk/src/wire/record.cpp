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
  write_first_byte(out, kind,
                   (net_index ? has_net_index : 0) | (owner ? has_owner : 0) | (valued.empty() ? 0 : has_values) |
                       (complete ? is_complete : 0));
  life.write(out);
  if (kind == ItemKind::spawn) out(type);
  if (owner) out(owner->value());
  if (net_index) {
    out(*net_index);
    write_set(out, tuple);
  }
  if (!valued.empty()) write_set(out, valued);
  if (complete) write_set(out, bare);
}

void RecordHeader::read(InputArchive& in) {
  clear();
  const auto flags = get<std::uint8_t>(in);
  kind = kind_of_item(static_cast<char>(flags));
  life = Life::read(in);
  if (kind == ItemKind::spawn) in(type);
  if ((flags & has_owner) != 0) owner = ClientId(get<std::uint32_t>(in));
  if ((flags & has_net_index) != 0) {
    net_index = get<std::uint32_t>(in);
    read_set(in, tuple);
  }
  if ((flags & has_values) != 0) read_set(in, valued);
  complete = (flags & is_complete) != 0;
  if (complete) read_set(in, bare);
  require(kind <= ItemKind::left && (!net_index || kind <= ItemKind::spawn), "a record is of no known kind");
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
