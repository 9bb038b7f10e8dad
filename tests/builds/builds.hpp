#pragma once

// One game's structs, in three builds. Build 2 appends a member to the outermost struct, and build 3 to every struct.

#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include <tandem/cereal.hpp>

namespace tandem::test::builds {

template <int build>
struct Rune {
  int power = 0;
  int glow = 7;

  void serialize(auto& archive, std::uint32_t version) {
    archive(power);
    if (build >= 3 && version >= 3) archive(glow);
  }
  bool operator==(const Rune&) const = default;
};

template <int build>
struct Mod {
  int id = 0;
  float level = 0;
  Rune<build> socket;  // Its version comes before that of any rune that build 1 knows.
  std::string maker = "nobody";

  void serialize(auto& archive) {
    archive(id, level);
    if constexpr (build >= 3) archive(socket, maker);
  }
  bool operator==(const Mod&) const = default;
};

template <int build>
struct Item {
  int number = 0;
  std::vector<Mod<build>> mods;
  std::map<std::string, Mod<build>> slots;
  std::optional<Mod<build>> charm;
  std::variant<int, Mod<build>> prize;
  std::vector<Rune<build>> runes;
  Vec3 place;
  int wear = 100;
  Mod<build> spare;

  void serialize(auto& archive) {
    archive(number, mods, slots, charm, prize, CEREAL_NVP(runes), place);
    if constexpr (build >= 2) archive(wear);
    if constexpr (build >= 3) archive(spare);
  }
  bool operator==(const Item&) const = default;
};

/// The item of that number, with defaults for the members that the build `known` lacks.
template <int build>
Item<build> item(int number, int known = build) {
  known = std::min(known, build);
  const auto rune = [&](int n) { return known >= 3 ? Rune<build>{n, -n} : Rune<build>{n}; };
  const auto mod = [&](int n) {
    Mod<build> made{n, static_cast<float>(n) / 2};
    if (known >= 3) made = {made.id, made.level, rune(n + 1), std::string(static_cast<std::size_t>(n % 150), 'm')};
    return made;
  };
  Item<build> made;
  made.number = number;
  for (int i = 0; i < number % 4; ++i) made.mods.push_back(mod(number + i));
  for (int i = 0; i < number % 3; ++i) made.slots[std::to_string(i)] = mod(number * 2 + i);
  if (number % 2 != 0) made.charm = mod(number + 5);
  if (number % 5 != 0) made.prize = mod(number + 6);
  for (int i = 0; i < number % 3; ++i) made.runes.push_back(rune(number + i));
  made.place = {1, 2, static_cast<float>(number)};
  if (known >= 2) made.wear = number;
  if (known >= 3) made.spare = mod(number + 7);
  return made;
}

template <int build>
struct Properties {
  Schema schema;
  Key<Item<build>> hand = schema.add<Item<build>>("hand");
  Key<Item<build>> wish = schema.add<Item<build>>("wish", {.owner_writes = true});
  Key<List<Item<build>>> bag = schema.add<List<Item<build>>>("bag");
  Key<Map<int, Item<build>>> bank = schema.add<Map<int, Item<build>>>("bank");
};

}  // namespace tandem::test::builds

CEREAL_CLASS_VERSION(tandem::test::builds::Rune<1>, 1)
CEREAL_CLASS_VERSION(tandem::test::builds::Rune<2>, 1)
CEREAL_CLASS_VERSION(tandem::test::builds::Rune<3>, 3)
