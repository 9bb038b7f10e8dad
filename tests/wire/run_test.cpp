#include "wire/run.hpp"

#include <doctest/doctest.h>

#include <random>

namespace tandem::wire {
namespace {

using Found = RunReader::Found;
using Numbers = std::vector<Number>;

/// A reader of runs about entities that have a tuple of two numbers, and a third number beside it.
struct Runs {
  Runs() {
    Schema schema;
    schema.add<Vec2>("at", {.precision = 1});
    schema.add<std::int64_t>("score");
    catalog.follow(schema);
  }

  static RecordParts spawn_of(std::uint64_t id, Numbers numbers, const RecordHeader& shape = usual_shape()) {
    RecordParts parts{EntityId(id), shape.owner, {}, std::move(numbers)};
    OutputArchive out(parts.shape);
    shape.write_shape(out);
    return parts;
  }
  static RecordHeader usual_shape() {
    return {.kind = ItemKind::spawn, .net_index = 0, .complete = true, .tuple = {0}, .valued = {1}};
  }

  template <class Fill>
  static std::string run_of(ItemKind kind, Tick age, Fill fill) {
    std::string bytes;
    RunWriter run(bytes, kind, age);
    fill(run);
    run.finish();
    return bytes;
  }
  static std::string packed(const RecordParts& spawn, std::optional<unsigned> slot, RunWriter::Base base = {}) {
    return run_of(ItemKind::packed, 0, [&](RunWriter& run) {
      run.put_first_slot(slot);
      run.put_record(spawn, 3, {}, base);
    });
  }

  struct Seen {
    Found found = Found::record;
    std::uint64_t id = 0;
    Numbers numbers;
    bool operator==(const Seen&) const = default;
  };
  std::vector<Seen> read(std::string_view bytes, Tick tick) {
    std::vector<Seen> seen;
    InputArchive in(bytes);
    reader.open(in, tick);
    for (Found found{}; (found = reader.next(in, header)) != Found::end;) {
      const Numbers numbers(reader.numbers().begin(), reader.numbers().end());
      seen.push_back(found == Found::record ? Seen{found, header.life.id.value(), numbers} : Seen{found});
      if (found == Found::unreadable) return seen;
    }
    CHECK(in.rest().empty());
    return seen;
  }
  bool reads_as(std::string_view bytes, Tick tick, const Seen& expected) {
    return read(bytes, tick) == std::vector{expected};
  }

  Catalog catalog;
  RunReader reader{catalog};
  RecordHeader header;
};

}  // namespace

TEST_CASE_FIXTURE(Runs, "the bytes of runs are pinned") {
  const RecordParts first = spawn_of(5, {100, -3, 0});
  const RecordParts second = spawn_of(6, {101, -3, 0});
  const auto both = [&](RunWriter& run) {
    run.put_first_slot(0);
    run.put_record(first, 0, {}, {});
    run.put_record(second, 1, {}, {&first});
  };
  const auto move = [&](RunWriter& run) { run.put_move(1, Numbers{103, -3}, second); };
  const auto list = [](RunWriter& run) { run.put_list(std::array{EntityId(5), EntityId(6), EntityId(9)}); };
  using Octets = std::vector<int>;
  const auto octets = [](std::string_view bytes) {
    Octets numbers;
    for (const char byte : bytes) numbers.push_back(static_cast<std::uint8_t>(byte));
    return numbers;
  };
  CHECK(octets(run_of(ItemKind::packed, 0, both)) ==
        Octets{0x1e, 0xc1, 0xd2, 0x00, 0x00, 0x02, 0x04, 0x00, 0x09, 0x9a, 0x91, 0xc7, 0x58, 0x00});
  CHECK(octets(run_of(ItemKind::moves, 2, move)) == Octets{0x5c, 0x61, 0x05});
  CHECK(octets(run_of(ItemKind::destroyed_list, 0, list)) == Octets{0x14, 0x52, 0x07});
}

TEST_CASE_FIXTURE(Runs, "any numbers, IDs, owners and indexes come through a packed run") {
  std::mt19937_64 random(1);
  const auto any_bits = [&] { return random() >> random() % 64; };
  for (int round = 0; round < 300; ++round) {
    RecordHeader shape = usual_shape();
    std::vector<RecordParts> spawns;
    std::vector<Seen> expected;
    for (int i = 0; i < 5; ++i) {
      shape.owner = ClientId(static_cast<std::uint32_t>(any_bits()));
      const Numbers numbers{static_cast<Number>(any_bits()), ~static_cast<Number>(any_bits()), i % 2 * INT64_MIN};
      spawns.push_back(spawn_of(any_bits(), numbers, shape));
      expected.push_back({Found::record, spawns.back().id.value(), numbers});
    }
    std::uint32_t index = 0;
    const std::string bytes = run_of(ItemKind::packed, 0, [&](RunWriter& run) {
      run.put_first_slot({});
      for (std::size_t i = 0; i < spawns.size(); ++i) {
        index += 1 + static_cast<std::uint32_t>(any_bits() % 1'000'000);
        run.put_record(spawns[i], index, {}, {i != 0 && random() % 3 != 0 ? &spawns[i - 1] : nullptr});
      }
    });
    REQUIRE(read(bytes, 1) == expected);
    REQUIRE(header.owner == shape.owner);
    REQUIRE(header.net_index == index);
  }
}

TEST_CASE_FIXTURE(Runs, "a list holds any IDs, and a run any age") {
  const std::array ids{EntityId(1), EntityId(2), EntityId(70'000), EntityId(UINT64_MAX)};
  for (const Tick age : {1, 6, 7, 8, 900'000}) {
    const auto seen = read(run_of(ItemKind::left_list, age, [&](RunWriter& run) { run.put_list(ids); }), 1'000'000);
    CHECK(std::ranges::equal(seen, ids, {}, &Seen::id, &EntityId::value));
    CHECK(header.kind == ItemKind::left);
    CHECK(reader.since() == 1'000'000 - age);
  }
}

TEST_CASE_FIXTURE(Runs, "a kept spawn is a base until another replaces it, and nothing is told against a wrong one") {
  const RecordParts kept = spawn_of(5, {1000, 2000, 3000});
  const std::string like_kept = packed(spawn_of(9, {1000, 2001, 3000}), {}, {&kept, 7});
  const std::string move = run_of(ItemKind::moves, 2, [&](RunWriter& run) {
    run.put_move(7, Numbers{999, 2000}, kept);
  });
  CHECK(reads_as(like_kept, 12, {Found::unreadable}));
  CHECK(reads_as(move, 12, {Found::orphan}));

  read(packed(kept, 7), 10);
  read(packed(spawn_of(4, {1, 2, 3}), 7), 9);  // It is late, so it replaces nothing.
  CHECK(reads_as(like_kept, 12, {Found::record, 9, {1000, 2001, 3000}}));
  CHECK(reads_as(move, 12, {Found::record, 5, {999, 2000}}));

  read(packed(spawn_of(20, {1, 2, 3}), 7), 12);
  CHECK(reads_as(like_kept, 12, {Found::unreadable}));
  CHECK(reads_as(move, 12, {Found::unreadable}));
}

TEST_CASE_FIXTURE(Runs, "a run that is cut short or impossible is malformed, and one that is early is unreadable") {
  const RecordParts spawn = spawn_of(5, {1000, 2000, 3000});
  const std::string whole = packed(spawn, 0);
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK_THROWS_AS(read(whole.substr(0, size), 1), Malformed);

  CHECK_THROWS_AS(read(packed(spawn_of(5, {1, 2, 3, 4}), {}), 1), Malformed);
  const auto move = [&](RunWriter& run) { run.put_move(0, Numbers{1, 2}, spawn); };
  CHECK_THROWS_AS(read(run_of(ItemKind::moves, 0, move), 5), Malformed);
  CHECK_THROWS_AS(read(run_of(ItemKind::moves, 5, move), 5), Malformed);

  RecordHeader shape = usual_shape();
  shape.bare = {2};
  CHECK(reads_as(packed(spawn_of(5, {}, shape), {}), 1, {Found::unreadable}));
  while (shape.bare.size() < most_packed_properties) shape.bare.push_back(shape.bare.back() + 1);
  CHECK_THROWS_AS(read(packed(spawn_of(5, {}, shape), {}), 1), Malformed);
}

}  // namespace tandem::wire
