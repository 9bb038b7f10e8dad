#include "content/entry.hpp"

#include <algorithm>
#include <array>

#include "store/failure.hpp"
#include "store/record.hpp"

namespace tandem::content {
namespace {

constexpr std::array<std::string_view, 5> part_names = {"entity", "spawn", "type", "properties", "content"};

/// Calls `visit(name, member, its usual value)` for each member that a record leaves out when it has that value.
template <class AnyEntry, class Visit>
void for_each_option(AnyEntry& entry, Visit visit) {
  const Entry usual;
  visit("tandem.entry.id", entry.id, usual.id);
  visit("tandem.entry.count", entry.count, usual.count);
  visit("tandem.entry.scatter", entry.scatter, usual.scatter);
  visit("tandem.entry.transient", entry.transient, usual.transient);
}

/// As far as the value itself shows it.
ValueType type_of(const Property& value) {
  ValueType type{value.kind()};
  if (!is_collection(type.kind)) return type;
  const auto& collection = value.stored<Collection>();
  if (!collection.elements().empty()) type.element = collection.elements().front().kind();
  if (!collection.entries().empty()) {
    type.key = collection.entries().begin()->first.kind();
    type.element = collection.entries().begin()->second.kind();
  }
  return type;
}

}  // namespace

std::string encode(const Entry& entry) {
  store::Record record{entry.type, {{"tandem.entry", part_names.at(static_cast<std::size_t>(entry.part))}}};
  for_each_option(entry, [&](const char* name, const auto& member, const auto& usual) {
    if (member != usual) record.values.push_back({name, member});
  });
  record.values.insert(record.values.end(), entry.values.begin(), entry.values.end());
  return store::encode(record);
}

Entry decode_entry(std::uint64_t key, std::string_view record) {
  store::Record decoded = store::decode(record);
  Entry entry{.type = std::move(decoded.type), .values = std::move(decoded.values), .key = key};
  const auto take = [&]<class T>(const char* name, T& member, const T& usual) {
    const Property* value = find_value(entry.values, name);
    member = value != nullptr ? value->as<T>().value_or(usual) : usual;
    erase_value(entry.values, name);
  };
  std::string part;
  take("tandem.entry", part, {});
  const auto index = std::ranges::find(part_names, part) - part_names.begin();
  if (index == std::ssize(part_names))
    throw store::Failure(ErrorCode::malformed, "content entry " + std::to_string(key) + " is of no known kind");
  entry.part = static_cast<Entry::Part>(index);
  for_each_option(entry, take);
  return entry;
}

std::vector<Entry> entries_of(const Schema& schema) {
  std::vector<Entry> entries{{Entry::Part::properties}};
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    const PropertyInfo& info = schema.property(i);
    entries.front().values.push_back({info.name, info.options.transient ? "transient" : name_of(info)});
  }
  for (std::size_t i = 1; i < schema.type_count(); ++i) {
    const TypeInfo& type = schema.type(i);
    if (!type.declared) continue;
    Entry& entry =
        entries.emplace_back(Entry{.part = Entry::Part::type, .type = type.name, .transient = type.transient});
    for (const auto& [id, value] : type.defaults) set_value(entry.values, schema.find(id)->name, value);
  }
  return entries;
}

Row scattered(Row values, Vec3 scatter, std::mt19937& random) {
  if (scatter == Vec3()) return values;
  const auto around = [&](auto centre, float reach) {
    return centre + reach * std::uniform_real_distribution<float>(-1, 1)(random);
  };
  Property& position = values.back().value;
  if (position.kind() == Kind::vec2) {
    const auto [x, y] = position.stored<Vec2>();
    position = Vec2{around(x, scatter.x), around(y, scatter.y)};
  } else if (position.kind() == Kind::dvec3) {
    const auto [x, y, z] = position.stored<DVec3>();
    position = DVec3{around(x, scatter.x), around(y, scatter.y), around(z, scatter.z)};
  } else {
    const auto [x, y, z] = position.stored<Vec3>();
    position = Vec3{around(x, scatter.x), around(y, scatter.y), around(z, scatter.z)};
  }
  return values;
}

const Property* find_value(const Row& row, std::string_view name) {
  const auto found = std::ranges::find(row, name, &NamedValue::name);
  return found != row.end() ? &found->value : nullptr;
}

void set_value(Row& row, std::string_view name, Property value) {
  const auto found = std::ranges::find(row, name, &NamedValue::name);
  if (found != row.end())
    found->value = std::move(value);
  else
    row.push_back({std::string(name), std::move(value)});
}

void erase_value(Row& row, std::string_view name) {
  std::erase_if(row, [&](const NamedValue& each) { return each.name == name; });
}

std::uint64_t origin_in(const Row& row) {
  const Property* origin = find_value(row, origin_name);
  return origin != nullptr ? origin->as<std::uint64_t>().value_or(0) : 0;
}

bool is_same(const Property* before, const Property* now) {
  if (before == nullptr || now == nullptr) return before == now;
  if (*before == *now) return true;
  const ValueType old_type = type_of(*before);
  if (old_type == type_of(*now)) return false;
  // A file's 0.1 is another number as a double than it was as a float, so the new value is read as the old one was.
  return std::ranges::any_of(std::array{Conversion::exact, Conversion::from_data}, [&](Conversion conversion) {
    const Result<Property> converted = convert(*now, old_type, conversion);
    return converted && *converted == *before;
  });
}

}  // namespace tandem::content
