#include "wire/chunk_header.hpp"

#include <algorithm>
#include <functional>

namespace tandem::wire {
namespace {

constexpr unsigned net_index_bits = 6;

// Takes fields in the order in which they are read, which is the reverse of BitWriter's.
class Fields {  // NOLINT(*-member-init): filled up to `count_`
 public:
  void put(std::uint64_t value, unsigned bits) { fields_[count_++] = {value, bits}; }
  void flush(BitWriter& out) const {
    for (std::size_t i = count_; i-- > 0;) out.put(fields_[i].value, fields_[i].bits);
  }

 private:
  struct Field {
    std::uint64_t value;
    unsigned bits;
  };
  std::array<Field, 16 * page_size> fields_;
  std::size_t count_ = 0;
};

struct BitCounter {
  void put(std::uint64_t, unsigned count) { bits += count; }
  unsigned bits = 0;
};

template <class Put>
unsigned bits_in(Put put) {
  BitCounter counter;
  put(counter);
  return counter.bits;
}

void put_gamma(auto& out, std::uint32_t value) { out.put(gamma_bits(value), gamma_width(value)); }

// How many bits of each gap go as they are, when `count` members lie among about `size` places.
unsigned plain_bits(unsigned count, unsigned size) { return width_of(size / (count + 1) >> 1); }

void put_sparse(auto& out, IndexMask members, unsigned size) {
  put_gamma(out, count_of(members) + 1);
  if (members == 0) return;
  const unsigned plain = plain_bits(count_of(members), size);
  while (members != 0) {
    const auto gap = static_cast<unsigned>(std::countr_zero(members));
    put_gamma(out, (gap >> plain) + 1);
    out.put(gap & low_bits(plain), plain);
    members = members >> gap >> 1;
  }
}

IndexMask get_sparse(BitReader& in, unsigned size) {
  const std::uint32_t count = in.get_gamma() - 1;
  const unsigned plain = plain_bits(count, size);
  IndexMask members = 0;
  for (std::uint64_t i = 0, next = 0; i < count; ++i, ++next) {
    next += std::uint64_t{in.get_gamma() - 1} << plain;
    next += in.get(plain);
    require(next < page_size, "a delta names an index beyond its page");
    members |= IndexMask{1} << next;
  }
  return members;
}

// Some of `all`, each by its rank among those.
void put_subset(Fields& out, IndexMask some, IndexMask all) {
  IndexMask ranks = 0;
  for (; some != 0; some &= some - 1) ranks |= IndexMask{1} << count_of(all & (some - 1) & ~some);
  put_sparse(out, ranks, count_of(all));
}

IndexMask get_subset(BitReader& in, IndexMask all) {
  IndexMask some = 0;
  for (IndexMask ranks = get_sparse(in, count_of(all)); ranks != 0; ranks >>= 1, all &= all - 1) {
    require(all != 0, "a baseline belongs to no index");
    if ((ranks & 1) != 0) some |= all & ~(all - 1);
  }
  return some;
}

void put_runs(auto& out, IndexMask indexes) {
  for (unsigned first = 1; indexes != 0; first = 0) {
    const auto absent = static_cast<unsigned>(std::countr_zero(indexes));
    const auto present = static_cast<unsigned>(std::countr_one(indexes >> absent));
    indexes = indexes >> absent >> (present - 1) >> 1;
    put_gamma(out, absent + first);
    put_gamma(out, present);
    out.put(indexes != 0 ? 1 : 0, 1);
  }
}

// As alternating runs of absent and present ones, or as a plain bitmap when that is shorter.
void put_indexes(auto& out, IndexMask indexes) {
  const unsigned last = width_of(indexes) - 1;
  const bool as_bitmap = net_index_bits + last < bits_in([&](auto& counter) { put_runs(counter, indexes); });
  out.put(as_bitmap ? 1 : 0, 1);
  if (!as_bitmap) return put_runs(out, indexes);
  out.put(last, net_index_bits);
  out.put(indexes & low_bits(last / 2), last / 2);
  out.put((indexes & low_bits(last)) >> last / 2, last - last / 2);
}

IndexMask get_indexes(BitReader& in) {
  if (in.get(1) != 0) {
    const auto last = static_cast<unsigned>(in.get(net_index_bits));
    const IndexMask low = in.get(last / 2);
    return low | in.get(last - last / 2) << last / 2 | IndexMask{1} << last;
  }
  IndexMask indexes = 0;
  std::uint32_t next = ~0U;
  for (bool more = true; more; more = in.get(1) != 0) {
    next += in.get_gamma();
    const std::uint32_t present = in.get_gamma();
    require(next + present <= page_size, "a delta names an index beyond its page");
    indexes |= ~IndexMask{0} >> (page_size - present) << next;
    next += present;
  }
  return indexes;
}

void put_baseline(Fields& out, Baseline baseline) {
  put_gamma(out, baseline.age == 0 ? history_ticks : baseline.age);
  if (baseline.age == 0) return;
  const bool is_usual = baseline.spans == Baseline::usual_spans;
  out.put(is_usual ? 0 : 1, 1);
  if (is_usual) return;
  for (unsigned last = 0; const unsigned span : baseline.spans) {
    put_gamma(out, span == 0 ? 1 : span - last + 1);
    if (span == 0) return;
    last = span;
  }
}

Baseline get_baseline(BitReader& in, ChunkFormat format) {
  constexpr unsigned first_span_bits = 5;
  const std::uint32_t age = in.get_gamma();
  if (age == history_ticks) return {};
  Baseline baseline{static_cast<std::uint8_t>(age), {}};
  const auto set_span = [&](unsigned n, std::uint64_t span) {
    require(age + span < history_ticks, "a baseline is older than the history");
    baseline.spans[n] = static_cast<std::uint8_t>(span);
  };
  const bool is_usual = in.get(1) == 0;
  if (format == ChunkFormat::first) {
    set_span(0, is_usual ? std::min(age + 1, 4U) : in.get(first_span_bits));
    return baseline;
  }
  for (unsigned n = 0; n < Baseline::most_spans; ++n) {
    const std::uint32_t wider = is_usual ? Baseline::usual_spans[n] - baseline.span(n) : in.get_gamma() - 1;
    set_span(n, wider == 0 ? 0 : baseline.span(n) + wider);
    if (wider == 0) break;
  }
  return baseline;
}

// An index that was bound lately has fewer earlier tuples than the rest.
bool is_cut_from(Baseline whole, Baseline part) { return whole.cut_to(part.depth()) == part; }

}  // namespace

// NOLINTNEXTLINE(*-member-init): filled up to `count_`
ChunkHeader::ChunkHeader(std::uint32_t page, std::span<const BaselineGroup> groups, bool is_reference,
                         Reference acknowledged)
    : page_(page), is_reference_(is_reference), acknowledged_(acknowledged) {
  for (const BaselineGroup& group : groups) {
    indexes_ |= group.indexes;
    const auto known = std::span(groups_).first(count_);
    const auto same = std::ranges::find(known, group.baseline, &BaselineGroup::baseline);
    (same != known.end() ? *same : groups_[count_++] = group).indexes |= group.indexes;
  }
  if (count_ == 1) return;
  const auto all = std::span(groups_).first(count_);
  const auto served = [&](const BaselineGroup& main) {
    IndexMask indexes = 0;
    for (const BaselineGroup& group : all) indexes |= is_cut_from(main.baseline, group.baseline) ? group.indexes : 0;
    return count_of(indexes);
  };
  const Baseline main = std::ranges::max_element(all, {}, served)->baseline;
  std::ranges::sort(all, std::greater{}, [&](const BaselineGroup& group) {
    return std::pair(is_cut_from(main, group.baseline) ? 1 + group.baseline.depth() : 0, group.indexes);
  });
}

void ChunkHeader::write(BitWriter& out, Tick now) const {
  Fields fields;
  const Baseline main = groups_[0].baseline;
  fields.put(1, 1);
  put_gamma(fields, page_ + 1);
  put_baseline(fields, main);

  const IndexMask flips = indexes_ ^ acknowledged_.indexes;
  const auto put_flips = [&](auto& to) { put_sparse(to, flips, width_of(acknowledged_.indexes)); };
  const auto put_whole = [&](auto& to) {
    to.put(is_reference_ ? 1 : 0, 1);
    put_indexes(to, indexes_);
  };
  const bool as_flips = is_reference_ && acknowledged_.indexes != 0 && acknowledged_.tick + main.age == now &&
                        (flips == 0 || bits_in(put_flips) <= bits_in(put_whole));
  fields.put(as_flips ? 1 : 0, 1);
  as_flips ? put_flips(fields) : put_whole(fields);

  if (!std::has_single_bit(indexes_)) {
    const auto is_other = [&](const BaselineGroup& group) { return !is_cut_from(main, group.baseline); };
    const std::span cut(groups().begin(), std::ranges::find_if(groups(), is_other));
    IndexMask rest = indexes_;
    IndexMask within = indexes_;
    for (unsigned depth = main.depth(); depth > 0 && within != 0; --depth) {
      IndexMask shorter = 0;
      for (const BaselineGroup& group : cut) shorter |= group.baseline.depth() < depth ? group.indexes : 0;
      put_subset(fields, shorter, within);
      within = shorter;
      rest &= ~shorter;
    }
    for (const BaselineGroup& group : groups().subspan(cut.size())) {
      fields.put(1, 1);
      put_baseline(fields, group.baseline);
      put_subset(fields, group.indexes, rest);
      rest &= ~group.indexes;
    }
    fields.put(0, 1);
  }
  fields.flush(out);
}

// NOLINTNEXTLINE(*-member-init): filled up to `count_`
ChunkHeader::ChunkHeader(BitReader& in) {
  in.skip(1);
  page_ = in.get_gamma() - 1;
}

bool ChunkHeader::read_rest(BitReader& in, ChunkFormat format, Tick now, const References& references) {
  if (format == ChunkFormat::first) {
    read_first_format(in);
    return true;
  }
  const Baseline main = get_baseline(in, format);
  if (in.get(1) != 0) {
    const Reference& reference = references[(now - main.age) % history_ticks];
    if (reference.tick + main.age != now) return false;
    is_reference_ = true;
    indexes_ = reference.indexes ^ get_sparse(in, width_of(reference.indexes));
  } else {
    is_reference_ = in.get(1) != 0;
    indexes_ = get_indexes(in);
  }
  read_groups(in, main);
  return true;
}

void ChunkHeader::read_groups(BitReader& in, Baseline main) {
  require(indexes_ != 0, "a chunk has no indexes");
  groups_[count_++] = {indexes_, main};
  if (std::has_single_bit(indexes_)) return;
  // No group is ever empty, so there is room for all.
  const auto split = [&](BaselineGroup& from, IndexMask indexes, Baseline baseline) {
    require(indexes != 0 && indexes != from.indexes, "a baseline belongs to no index");
    from.indexes &= ~indexes;
    groups_[count_++] = {indexes, baseline};
  };
  for (unsigned depth = main.depth(); depth-- > 0;) {
    BaselineGroup& last = groups_[count_ - 1];
    const IndexMask shorter = get_subset(in, last.indexes);
    if (shorter == 0) break;
    if (count_ > 1 && shorter == last.indexes) {
      last.baseline = main.cut_to(depth);
    } else {
      split(last, shorter, main.cut_to(depth));
    }
  }
  while (in.get(1) != 0) {
    const Baseline baseline = get_baseline(in, ChunkFormat::current);
    split(groups_[0], get_subset(in, groups_[0].indexes), baseline);
  }
}

// Each index is a group of its own, so the tuples are coded one after another.
void ChunkHeader::read_first_format(BitReader& in) {
  indexes_ = get_indexes(in);
  Baseline baseline = get_baseline(in, ChunkFormat::first);
  const bool are_mixed = !std::has_single_bit(indexes_) && in.get(1) != 0;
  for (IndexMask rest = indexes_; rest != 0; rest &= rest - 1) {
    if (are_mixed && count_ != 0 && in.get(1) != 0) baseline = get_baseline(in, ChunkFormat::first);
    groups_[count_++] = {rest & ~(rest - 1), baseline};
  }
}

}  // namespace tandem::wire
