#pragma once

// A run is an item that holds several records in one bit stream. docs/wire-format.md has the layouts.
//
// - A list has removals that carry no values.
// - In a packed run, each record is told against a like one, its base: the record before it, or a spawn that the client
//   was told to keep.
// - Moves are new tuples for entities whose kept spawns are still in flight, told against those.
//
// A run with an age is tentative. Its records hold what changed since the tick of that age, whose packet was still in
// flight, and a client that turns out to lack that state skips them.

#include <span>

#include "wire/bits.hpp"
#include "wire/catalog.hpp"
#include "wire/record.hpp"
#include "wire/value.hpp"

namespace tandem::wire {

constexpr unsigned kept_slot_bits = 5;
/// How many spawns a client keeps as bases.
constexpr unsigned kept_slots = 1 << kept_slot_bits;
/// In a packed record. A few bits can repeat its shape, and must not cost the client too much work.
constexpr std::size_t most_packed_properties = 256;

/// What a packed record has in common with a base, or differs in.
struct RecordParts {
  EntityId id;
  std::optional<ClientId> owner;
  std::string shape;            ///< As RecordHeader::write_shape() gives it. A base has the same.
  std::vector<Number> numbers;  ///< Of the fixed-size values, in the order of the values.
};

/// Appends one run to a string, from its first byte to finish().
class RunWriter {
 public:
  /// The most that a packed run of one record takes besides its shape, its numbers and its other values.
  static constexpr std::size_t most_overhead = 48;
  /// What `numbers` take when told against `base`, or against zeros if that is null. It may stop counting at `limit`.
  static std::size_t bits_of(std::span<const Number> numbers, const Number* base, std::size_t limit = SIZE_MAX);
  /// The part of that which is due to one number.
  static std::size_t bits_of(Number number, Number base);

  RunWriter(std::string& bytes, ItemKind kind, Tick age);

  /// All of a list. The IDs are ascending.
  void put_list(std::span<const EntityId> ids);
  /// One of the moves.
  void put_move(unsigned slot, std::span<const Number> tuple, const RecordParts& spawn);

  /// First in a packed run. If given, the client keeps its records in the slots from this one on, going round.
  void put_first_slot(std::optional<unsigned> slot);
  struct Base {
    const RecordParts* parts = nullptr;  ///< Null for none.
    std::optional<unsigned> slot;        ///< Without one, it is the record before.
  };
  /// One record of a packed run, in which indexes are ascending.
  void put_record(const RecordParts& record, std::optional<std::uint32_t> net_index, std::string_view other_values,
                  const Base& base);

  std::size_t size() const { return bytes_.size() - start_ + pending_count_ / 8; }
  void finish();

 private:
  void put(std::uint64_t value, unsigned count);
  void put_bytes(std::string_view bytes);
  void put_gamma(std::size_t value);
  void put_magnitude(std::uint64_t magnitude);
  void put_gap(std::uint64_t gap);
  void put_difference(std::uint64_t difference);
  void put_change(std::uint64_t change);
  void put_numbers(std::span<const Number> numbers, const Number* base);

  std::string& bytes_;
  std::size_t start_;
  ItemKind kind_;
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
  bool is_empty_ = true;
  EntityId last_id_;
  std::uint64_t next_index_ = 0;
};

/// Reads one session's runs, and keeps the spawns that they tell it to.
class RunReader {
 public:
  explicit RunReader(const Catalog& catalog) : catalog_(catalog) {}

  /// Starts on a run in a packet of this tick.
  void open(InputArchive& in, Tick tick);
  /// If the run is tentative, the tick of the state that its records build on; otherwise 0.
  Tick since() const { return since_; }

  enum class Found : std::uint8_t {
    record,
    end,
    orphan,     ///< A move whose spawn has not come.
    unreadable  ///< It needs a property that has not come or a base that is gone. Its packet is not stored.
  };
  /// `header` must still hold the record before. After a record, the caller reads its other values from `in`.
  Found next(InputArchive& in, RecordHeader& header);
  std::span<const Number> numbers() const { return numbers_; }

 private:
  struct KeptSpawn {
    Tick tick = 0;
    RecordHeader header;
    std::vector<Number> numbers;
  };

  Found next_in_list(RecordHeader& header);
  Found next_move(RecordHeader& header);
  Found next_packed(InputArchive& in, RecordHeader& header);
  bool read_base(InputArchive& in, RecordHeader& header, unsigned start);
  std::size_t count_numbers(const PropertySet& set) const;
  void align(InputArchive& in);
  std::uint64_t get_magnitude();
  std::uint64_t get_gap();
  std::uint64_t get_difference();
  std::uint64_t get_change();
  void get_numbers(bool has_base);

  const Catalog& catalog_;
  std::array<KeptSpawn, kept_slots> kept_;

  ItemKind kind_ = ItemKind::packed;
  Tick tick_ = 0;
  Tick since_ = 0;
  std::optional<BitReader> bits_;  // From the start of the archive's rest. None while that is being read.
  bool is_first_ = true;
  std::optional<unsigned> next_slot_;
  std::uint32_t next_index_ = 0;
  std::vector<Number> numbers_;
};

}  // namespace tandem::wire
