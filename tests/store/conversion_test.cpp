#include <limits>

#include "store/support/scene.hpp"

namespace {

/// Saves a value, and loads it into a property of another type. None if that is refused.
template <class To, class From>
std::optional<To> reloaded_as(const From& value) {
  Scene scene;
  const StoreOptions options{scene.folder / "world.db"};
  Schema before;
  const auto old_key = before.add<From>("value");
  Host& first = scene.start(options, before);
  first.entities().create().set(old_key, value);
  scene.stop(first);

  Schema after;
  const auto new_key = after.add<To>("value");
  Host& second = **scene.open(options, after);
  const Result<void> loaded = second.store->load();
  if (loaded) return second.entities().find(EntityId(1))->get(new_key);
  CHECK_FAILS(loaded, "a saved 'value' no longer fits its type");
  return std::nullopt;
}

}  // namespace

TEST_CASE("a saved value is converted if its property's new type holds it exactly") {
  CHECK(reloaded_as<float>(16'777'216) == 16'777'216.0F);
  CHECK(reloaded_as<int>(5.0F) == 5);
  CHECK(reloaded_as<std::uint64_t>(0x1p63) == std::uint64_t{1} << 63);
  CHECK(reloaded_as<std::int64_t>(-0x1p63) == INT64_MIN);
  CHECK(reloaded_as<float>(0.5) == 0.5F);
  CHECK(reloaded_as<double>(0.1F) == static_cast<double>(0.1F));
  CHECK(reloaded_as<int>(true) == 1);
  CHECK(reloaded_as<double>(std::string("0.1")) == 0.1);
  CHECK(reloaded_as<Vec2>(List<int>{1, 2}) == Vec2{1, 2});
}

TEST_CASE("a saved value is refused if its property's new type would change it") {
  CHECK_FALSE(reloaded_as<float>(16'777'217));
  CHECK_FALSE(reloaded_as<double>(std::numeric_limits<std::uint64_t>::max()));
  CHECK_FALSE(reloaded_as<float>(0.1));
  CHECK_FALSE(reloaded_as<float>(1e-60));
  CHECK_FALSE(reloaded_as<int>(5.5F));
  CHECK_FALSE(reloaded_as<int>(std::numeric_limits<float>::quiet_NaN()));
  CHECK_FALSE(reloaded_as<std::int64_t>(0x1p63));
  CHECK_FALSE(reloaded_as<std::uint8_t>(256.0F));
  CHECK_FALSE(reloaded_as<double>(std::string("9007199254740993")));
  CHECK_FALSE(reloaded_as<double>(std::string("0.10000000000000000001")));
  CHECK_FALSE(reloaded_as<List<float>>(List<int>{1, 16'777'217}));
  CHECK_FALSE(reloaded_as<Vec2>(List<double>{1, 0.1}));
}

TEST_CASE("a literal is still rounded to its property's type") {
  for (const Conversion conversion : {Conversion::strict, Conversion::from_data})
    CHECK(*convert(0.1, {Kind::float32}, conversion) == Property(0.1F));
}

TEST_CASE("a saved Vec3 widens to a DVec3, which narrows only if nothing is lost") {
  CHECK(reloaded_as<DVec3>(Vec3{0.1F, -2, 3}) == DVec3{0.1F, -2, 3});
  CHECK(reloaded_as<DVec3>(DVec3{1e12 + 0.001, -2, 3}) == DVec3{1e12 + 0.001, -2, 3});
  CHECK(reloaded_as<Vec3>(DVec3{0.5, -2, 3}) == Vec3{0.5F, -2, 3});
  CHECK(!reloaded_as<Vec3>(DVec3{1e12 + 0.001, -2, 3}));
}
