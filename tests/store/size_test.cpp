#include "store/support/scene.hpp"
#include "store/tables.hpp"

namespace {

/// Passes statements on, and notes the most bytes that one carried.
struct StatementMeter final : store::Database {
  explicit StatementMeter(const std::string& location) : inner(store::connect(location, store::Access::write)) {}

  const store::Dialect& dialect() const override { return inner->dialect(); }
  void check() override {}
  void prepare_for_writing() override {}
  std::int64_t run(const std::string& text, const std::vector<store::SqlValue>& values, const OnRow& on_row) override {
    std::size_t bytes = 0;
    for (const store::SqlValue& value : values) {
      if (const auto* blob = std::get_if<store::Blob>(&value)) bytes += blob->bytes.size();
    }
    heaviest = std::max(heaviest, bytes);
    return inner->run(text, values, on_row);
  }

  std::unique_ptr<Database> inner;
  std::size_t heaviest = 0;
};

struct LargeWorld : Scene {
  static constexpr std::size_t value_bytes = 8'500'000;

  static std::string value_of(std::size_t number) {
    std::string value(value_bytes, static_cast<char>('a' + number % 26));
    return value.replace(value_bytes / 2, 20, std::to_string(number));
  }

  /// Saves them all in one tick, and loads them from a backup.
  void save_and_load(std::size_t entities, std::size_t values_in_each) {
    for (std::size_t i = 0; i < values_in_each; ++i)
      keys.push_back(schema.add<std::string>("text" + std::to_string(i), {.audience = Audience::server}));
    Host& host = start(options);
    for (std::size_t number = 0; number < entities * values_in_each;) {
      Entity& entity = host.entities().create();
      for (const auto& key : keys) entity.set(key, value_of(number++));
    }
    stop(host);
    REQUIRE_OK(back_up_store(options.location, folder / "backup.db"));
    REQUIRE_OK(restore_store(options.location, folder / "backup.db"));

    loaded = &start(options);
    REQUIRE(loaded->entities().size() == entities);
    for (std::size_t number = 0; number < entities * values_in_each; ++number) {
      const Entity& entity = *loaded->entities().find(EntityId(1 + number / values_in_each));
      CHECK((entity.get(keys[number % values_in_each]) == value_of(number)));
    }
  }

  StoreOptions options{.location = any_store(folder), .close_timeout = 5min};
  std::vector<Key<std::string>> keys;
  Host* loaded = nullptr;
};

}  // namespace

TEST_CASE_FIXTURE(Scene, "a statement does not grow with the size of a save or of an entity") {
  const std::string location = any_store(folder);
  stop(start({location}));
  const std::string bytes(store::longest_whole_record + 1, 'x');
  std::vector<store::StoredEntity> rows{{EntityId(1), "main", {}, false, bytes}};
  for (std::uint64_t id = 2; id <= 17; ++id)
    rows.push_back(
        {EntityId(id), "main", {}, false, std::string_view(bytes).substr(0, store::bytes_in_a_statement / 8)});
  StatementMeter meter(location);
  int renewals = 0;
  store::write_entities(meter, "main", rows, [&](std::size_t) { ++renewals; });
  CHECK(meter.heaviest == store::bytes_in_a_statement);
  CHECK(renewals >= 7);
  CHECK(sql(location, "SELECT count(*) FROM tandem_entities") == 17);
}

TEST_CASE_FIXTURE(LargeWorld, "an entity that is kept in parts comes back whole, and leaves none behind") {
  save_and_load(1, 4);
  CHECK(sql(options.location, "SELECT count(*) FROM tandem_parts") == 5);
  for (const auto& key : keys) loaded->entities().find(EntityId(1))->set(key, "short");
  stop(*loaded);
  CHECK(sql(options.location, "SELECT count(*) FROM tandem_parts") == 0);
  CHECK(start(options).entities().find(EntityId(1))->get(keys[3]) == "short");
}

TEST_CASE_FIXTURE(LargeWorld, "soak: a tick that changes more than 1 GB" * doctest::skip()) { save_and_load(128, 1); }

TEST_CASE_FIXTURE(LargeWorld, "soak: one entity of more than 1 GB" * doctest::skip()) { save_and_load(1, 128); }
