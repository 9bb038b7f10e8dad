#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <random>

#include "support/tuple_page.hpp"
#include "wire/hex.hpp"
#include "wire/learner.hpp"

namespace tandem::test::chunks {

using namespace wire;

constexpr IndexMask whole_page = ~IndexMask{0};
constexpr Baseline usual{1, Baseline::usual_spans};
constexpr std::uint32_t thousand_steps = 1000 << WordInfo::unit_fraction_bits;

std::vector<WordInfo> open_columns(std::uint32_t count) {
  std::vector<WordInfo> columns;
  for (std::uint32_t word = 0; word < count; ++word) columns.push_back({word, 0, audience::everyone});
  return columns;
}

ChunkHeader header_of(IndexMask indexes, Baseline baseline, Reference acknowledged = {}) {
  return {2, std::array{BaselineGroup{indexes, baseline}}, true, acknowledged};
}

/// A server that learns, and a client that gets its books and chunks as bytes.
class Link {
 public:
  explicit Link(const std::vector<WordInfo>& columns)
      : server(columns), client(columns), words_(static_cast<std::uint32_t>(columns.size())) {}

  /// Checks that the client gets the server's newest tuples, and gives the chunk's size.
  std::size_t send(const ChunkHeader& header) {
    const std::string bytes = server.write(header, *sent_);
    const auto reading = client.read(bytes + "\xff\xff", clients_book_);
    REQUIRE((reading && reading->size == bytes.size()));
    REQUIRE(std::ranges::equal(reading->header.groups(), header.groups()));
    bool same = true;
    for (unsigned index = 0; index < page_size; ++index)
      same &= (header.indexes() >> index & 1) == 0 || std::ranges::equal(client.tuple(index), server.tuple(index));
    REQUIRE(same);
    learn(header);
    return bytes.size();
  }

  void next_tick() { client.now = ++server.now; }
  const Codebook& book() const { return *sent_; }

  TuplePage server;
  TuplePage client;

 private:
  void learn(const ChunkHeader& header) {
    sampler_.begin_tick(1);
    sampler_.offer(header, server.tuples(), server.snapshots());
    learner_.add(sampler_);
    learner_.end_tick();
    std::string changes;
    OutputArchive out(changes);
    learner_.book()->save_changes(out, *std::exchange(sent_, learner_.book()));
    InputArchive in(changes);
    clients_book_.load_changes(in, words_);
    REQUIRE(in.rest().empty());
  }

  std::uint32_t words_;
  Sampler sampler_;
  Learner learner_;
  std::shared_ptr<const Codebook> sent_ = learner_.book();
  Codebook clients_book_;
};

/// The bits that a tuple takes once its motion has been learned. `move(index, tuple)` starts from the last tick's.
double bits_once_learned(const std::vector<WordInfo>& columns,
                         const std::function<void(unsigned, std::span<Word>)>& move) {
  constexpr unsigned ticks = 160;
  constexpr unsigned measured = 20;
  Link link(columns);
  std::size_t bytes = 0;
  for (unsigned tick = 0; tick < ticks; ++tick, link.next_tick()) {
    for (unsigned index = 0; index < page_size; ++index) {
      std::ranges::copy(link.server.tuple(index, 1), link.server.tuple(index).begin());
      move(index, link.server.tuple(index));
    }
    const std::size_t size = link.send(header_of(whole_page, tick < usual.reach() ? Baseline{} : usual));
    bytes += tick >= ticks - measured ? size : 0;
  }
  return 8.0 * static_cast<double>(bytes) / (measured * page_size);
}

Baseline any_baseline(std::mt19937_64& random) {
  Baseline baseline{static_cast<std::uint8_t>(random() % 3 == 0 ? 1 : random() % 14), Baseline::usual_spans};
  if (random() % 3 == 0) {
    for (std::uint64_t last = 0; std::uint8_t & span : baseline.spans)
      span = static_cast<std::uint8_t>(last += 1 + random() % 6);
  }
  return baseline.age == 0 ? Baseline{}
                           : baseline.cut_to(std::min(static_cast<unsigned>(random() % 6), Baseline::most_spans));
}

TEST_CASE("any tuples, under any baselines and whatever was learned, read back exactly") {
  std::mt19937_64 random(1);
  std::vector columns = open_columns(7);
  columns[1].period = 360;
  columns[2].period = 1 << 30;
  columns[6].unit = thousand_steps;
  Link link(columns);
  for (unsigned round = 0; round < 400; ++round, link.next_tick()) {
    for (unsigned index = 0; index < page_size; ++index) {
      for (Word& word : link.server.tuple(index))
        word = static_cast<Word>(static_cast<std::int64_t>(random()) >> (32 + random() % (1 + round / 13)));
    }
    const IndexMask half = random();
    const IndexMask some = round % 3 == 0 ? whole_page >> random() % 64 : half & random();
    std::vector<BaselineGroup> groups;
    for (IndexMask rest = some | IndexMask{1} << random() % 64; rest != 0;) {
      const IndexMask indexes = round % 2 == 0 ? rest : rest & random();
      if (indexes != 0) groups.push_back({indexes, any_baseline(random)});
      rest &= ~indexes;
    }
    const Reference reference{link.server.now - 1, some ^ IndexMask{1} << random() % 64};
    link.client.references[reference.tick % history_ticks] = reference;
    link.send({round, groups, round % 5 != 0, reference});
    for (unsigned index = 0; index < page_size; ++index)
      std::ranges::copy(link.server.tuple(index), link.client.tuple(index).begin());
  }
}

TEST_CASE("a position costs almost nothing beside its velocity") {
  std::mt19937 random(1);
  // The velocity is random, and takes 8 bits. The position would take as many again.
  const double bits = bits_once_learned(open_columns(2), [&](unsigned, std::span<Word> tuple) {
    tuple[1] = random() % 256;
    tuple[0] += 3 * tuple[1];
  });
  CHECK(bits < 12);
}

TEST_CASE("a steady acceleration is learned from the older baselines") {
  std::array<Word, page_size> speeds{};
  const double bits = bits_once_learned(
      open_columns(1), [&](unsigned index, std::span<Word> tuple) { tuple[0] += speeds[index] += 10 + 50 * index; });
  CHECK(bits < 3);  // At a steady speed it would be off by 20 to 6,000 steps.
}

TEST_CASE("a unit quaternion costs about three parts, and any other arrives all the same") {
  std::vector columns = open_columns(4);
  columns[3].unit = thousand_steps;
  const auto bits_for = [&](bool is_unit) {
    std::mt19937 random(1);
    return bits_once_learned(columns, [&](unsigned index, std::span<Word> tuple) {
      std::array<double, 4> parts{};
      for (double& part : parts) part = static_cast<double>(random() % 256) - 128;
      parts[index % 4] += index % 8 < 4 ? 600 : -600;
      const double length = std::hypot(std::hypot(parts[0], parts[1]), std::hypot(parts[2], parts[3]));
      std::ranges::transform(parts, tuple.begin(), [&](double part) {
        return static_cast<Word>(std::lround(is_unit ? 1000 * part / length : part));
      });
    });
  };
  // Three parts have 9 bits of noise each once they are scaled, and a little more as changes.
  CHECK(bits_for(true) < 3 * 9.5 + 2);
  CHECK(bits_for(false) > 4 * 8);
}

TEST_CASE("nothing is learned of restricted columns") {
  TuplePage page({{0, 0, audience::everyone}, {1, 0, audience::owner}});
  for (unsigned index = 0; index < page_size; ++index) std::ranges::fill(page.tuple(index), 300);
  Sampler sampler;
  sampler.offer(header_of(whole_page, usual), page.tuples(~AudienceMask{0}), page.snapshots());
  Learner learner;
  const auto first = learner.book();
  learner.add(sampler);
  learner.end_tick();
  CHECK(&learner.book()->model(0, 1) != &first->model(0, 1));
  CHECK(&learner.book()->model(1, 1) == &first->model(1, 1));
}

TEST_CASE("a chunk lists only the indexes that differ from an acknowledged one's, and is refused without that") {
  constexpr IndexMask scattered = 0x9e3779b97f4a7c15;
  TuplePage page(open_columns(1));
  const Reference last{page.now - 1, scattered};
  const std::string bytes = page.write(header_of(scattered, usual, last), Codebook());
  CHECK(bytes.size() + 8 <= page.write(header_of(scattered, usual), Codebook()).size());
  CHECK_FALSE(page.read(bytes, Codebook()));
  page.references[last.tick % history_ticks] = last;
  const auto reading = page.read(bytes, Codebook());
  CHECK((reading && reading->header.indexes() == scattered));
}

TEST_CASE("a predictor that reads what is not known yet is refused") {
  for (const Predictor& predictor :
       {Predictor{{{Signal::miss, 0}}}, Predictor{{{Signal::miss, 1}}}, Predictor{{{Signal::unit_part, -1}}},
        Predictor{{}, {Feature::Kind::miss, 0}}, Predictor{std::vector<Term>(Predictor::max_terms + 1)}}) {
    std::string bytes;
    OutputArchive out(bytes);
    predictor.write(out);
    InputArchive in(bytes);
    CHECK_THROWS_WITH(Predictor::read(in), doctest::Contains("a predictor"));
  }
}

TEST_CASE("the bytes of a chunk and of a predictor are pinned, and the first format still reads") {
  const std::vector<WordInfo> columns{{0, 0, audience::everyone}, {1, 360, audience::everyone}};
  const auto remember = [](TuplePage& page) {
    for (const unsigned index : {1, 3}) {
      std::ranges::copy(std::array{900, 358}, page.tuple(index, 1).begin());
      std::ranges::copy(std::array{704, 350}, page.tuple(index, 3).begin());
    }
  };
  TuplePage old(columns);
  remember(old);
  REQUIRE(old.read("\x4d\x2f\xf6\xdd\xfe\xdc\x01\xce", Codebook(ChunkFormat::first)));
  for (const unsigned index : {1, 3}) CHECK(std::ranges::equal(old.tuple(index), std::array<Word, 2>{1000, 3}));
  CHECK(hex(old.write(header_of(0b1010, {1, {2}}), Codebook())) == "bd4b2f7bdbfbcf0067");

  Codebook book;
  book.replace(1, 1,
               {{{Signal::long_step, 0, {}, Term::one / 3}, {Signal::miss, -1, 0, -5000}}, {Feature::Kind::miss, -1}});
  std::string changes;
  OutputArchive out(changes);
  book.save_changes(out, Codebook());
  CHECK(hex(changes) == "9c040204aad52a07008f4e150000");
  CHECK(hex(old.write(header_of(0b1010, {1, {2}}), book)) == "bd4b2f7bdbfbc90064");
}

}  // namespace tandem::test::chunks
