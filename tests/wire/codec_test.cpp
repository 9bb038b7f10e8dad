#include <doctest/doctest.h>

#include <random>

#include "messaging/stream.hpp"
#include "wire/chunk.hpp"
#include "wire/learner.hpp"
#include "wire/record.hpp"

namespace {

using namespace tandem;
using namespace tandem::wire;

std::string hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += {"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15]};
  return text;
}

struct Tuples {
  std::array<Word, 3 + tuple_slack> now, newer, older;
};

void offer(Learner& learner, std::span<const Delta> deltas) {
  Sampler sampler;
  sampler.begin_tick(learner.book(), 1);
  sampler.offer(deltas);
  learner.add(sampler);
}

void check_reads_back(std::string_view bytes, const Codebook& book, IndexMask indexes, std::vector<Delta> deltas) {
  const std::string followed = std::string(bytes) + "\xff\xff";
  ChunkReader reader(followed);
  REQUIRE(reader.indexes() == indexes);
  std::vector<Tuples> sent(deltas.size());
  std::vector<Tuples> read(deltas.size());
  for (std::size_t i = 0; i < deltas.size(); ++i) {
    REQUIRE(reader.baseline(i) == deltas[i].baseline);
    std::copy_n(std::exchange(deltas[i].now, read[i].now.data()), 3, sent[i].now.begin());
  }
  REQUIRE(reader.read_tuples(deltas, book) == bytes.size());
  for (std::size_t i = 0; i < deltas.size(); ++i) REQUIRE(read[i].now == sent[i].now);
}

}  // namespace

TEST_CASE("any tuples, under any baselines and whatever codes were learned, read back exactly") {
  std::mt19937_64 random(1);
  const std::vector<WordInfo> columns{
      {0, 0, audience::everyone}, {1, 360, audience::everyone}, {2, 1 << 30, audience::everyone}};
  Learner learner;
  ChunkWriter writer;
  Codebook clients_book;
  std::shared_ptr<const Codebook> sent = learner.book();
  for (unsigned round = 0; round < 600; ++round) {
    const auto any_word = [&] {
      return static_cast<Word>(static_cast<std::int64_t>(random()) >> (32 + random() % (1 + round / 19)));
    };
    const IndexMask half = random();
    const IndexMask indexes =
        (round % 3 == 0 ? ~IndexMask{0} >> random() % 64 : half & random()) | IndexMask{1} << random() % 64;
    std::vector<Tuples> tuples(std::popcount(indexes));
    std::vector<Delta> deltas;
    Baseline baseline{};
    for (Tuples& tuple : tuples) {
      const auto age = static_cast<std::uint8_t>(random() % 20);
      if (deltas.empty() || round % 2 == 0) baseline = {age, static_cast<std::uint8_t>(age == 0 ? 0 : random() % 12)};
      for (auto* words : {&tuple.now, &tuple.newer, &tuple.older}) *words = {any_word(), any_word(), any_word()};
      if (baseline.gap == 0) tuple.older = tuple.newer;
      deltas.push_back(
          {&columns, tuple.now.data(), tuple.newer.data(), tuple.older.data(), audience::non_owner, baseline});
    }
    check_reads_back(writer.write(round, indexes, deltas, *sent), clients_book, indexes, deltas);

    offer(learner, deltas);
    learner.end_tick();
    std::string changes;
    OutputArchive out(changes);
    learner.book()->save_changes(out, *std::exchange(sent, learner.book()));
    InputArchive in(changes);
    clients_book.load_changes(in, 3);
    REQUIRE(in.rest().empty());
  }
}

TEST_CASE("steady motion is learned, and restricted columns are not") {
  const std::vector<WordInfo> columns{{0, 0, audience::everyone}, {1, 0, audience::owner}};
  Tuples tuple{{300, 300}, {200, 200}, {0, 0}};
  const std::vector deltas(
      64, Delta{&columns, tuple.now.data(), tuple.newer.data(), tuple.older.data(), ~AudienceMask{0}, {1, 2}});
  Learner learner;
  offer(learner, deltas);
  learner.end_tick();
  CHECK(learner.book()->first_code(0) != 0);
  CHECK(learner.book()->first_code(1) == 0);

  std::vector onlookers = deltas;
  for (Delta& delta : onlookers) delta.audience_mask = audience::non_owner;
  CHECK(ChunkWriter().write(0, ~IndexMask{0}, onlookers, *learner.book()).size() <= 7);
}

TEST_CASE("the bytes of a chunk and of a record are pinned") {
  const std::vector<WordInfo> columns{{0, 0, audience::everyone}, {1, 360, audience::everyone}};
  Tuples tuple{{1000, 3}, {900, 358}, {704, 350}};
  const std::vector deltas(
      2, Delta{&columns, tuple.now.data(), tuple.newer.data(), tuple.older.data(), audience::non_owner, {1, 2}});
  CHECK(hex(ChunkWriter().write(2, 0b1010, deltas, Codebook())) == "4d2ff6ddfedc01ce");

  std::string bytes;
  OutputArchive out(bytes);
  RecordHeader{ItemKind::spawn, {EntityId(300)}, 1, ClientId(7), 65, true, {0, 1}, {200}, {}}.write(out);
  CHECK(hex(bytes) == "f2ac020107410603c80100");
}

TEST_CASE("a stream gives each message once and in order, however its segments are lost, repeated and shuffled") {
  std::mt19937_64 random(2);
  messaging::StreamWriter writer;
  messaging::StreamReader reader;
  const auto message = [](std::size_t number) {
    return std::string(number % 97 == 0 ? 300'000 : number % 300, static_cast<char>(number));
  };
  std::vector<std::pair<Segment, std::string>> in_flight;
  std::size_t written = 0;
  std::size_t read = 0;
  while (read < 1000) {
    if (written < 1000) writer.write(message(written++));
    for (int i = 0; i < 4 && writer.due(); ++i) {
      const Segment segment = writer.take(1 + random() % 1100);
      in_flight.emplace_back(segment, writer.bytes(segment));
    }
    while (in_flight.size() > random() % 40) {
      std::swap(in_flight[random() % in_flight.size()], in_flight.back());
      const auto& [segment, bytes] = in_flight.back();
      const std::uint64_t status = random() % 8;
      if (status > 1) reader.store(segment.offset, bytes);
      if (status < 4) writer.lost(segment);
      if (status > 2) writer.delivered(segment);
      in_flight.pop_back();
      while (const auto next = reader.read(1 << 20)) REQUIRE((*next == message(read++)));
    }
  }
  CHECK(written == read);
}
