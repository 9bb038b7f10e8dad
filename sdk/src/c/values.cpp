#include "c/values.hpp"

namespace tandem::c {
namespace {

static_assert(TANDEM_ENTITY == int(Kind::entity) && TANDEM_MAP == int(Kind::map) && TANDEM_DVEC3 == int(last_kind));

Property element_from_c(const tandem_value& element) {
  if (element.kind == TANDEM_NONE || element.kind == TANDEM_LIST || element.kind == TANDEM_MAP)
    fail(ErrorCode::wrong_type, "each item of a list or map must be one value, and not another list or map");
  return from_c(element);
}

}  // namespace

Property from_c(const tandem_value& value) {
  const Kind kind = checked_enum(value.kind, last_kind, "kind");
  if (kind == Kind::none) return {};
  if (kind == Kind::dvec3) return Property::from_fixed(kind, non_null(value.as.dvec3, "dvec3"));
  if (is_fixed(kind)) return visit_inline(kind, [&]<class T>(T) { return Property(fixed_from_c<T>(&value.as)); });
  if (value.count > max_value_bytes)
    fail(ErrorCode::limit_exceeded, "a value's count is past max_value_bytes (16 MiB); split it");
  if (is_text(kind)) {
    const auto text = non_null(value.as.text, value.count, "text");
    return Property::from_text(kind, {text.begin(), text.end()});
  }
  Collection collection(kind);
  const auto items = non_null(value.as.items, value.count * (kind == Kind::map ? 2 : 1), "items");
  for (std::size_t i = 0; i < value.count; ++i) {
    if (kind == Kind::list) {
      collection.push_back(element_from_c(items[i]));
    } else {
      collection.set(element_from_c(items[2 * i]), element_from_c(items[2 * i + 1]));
    }
  }
  return collection;
}

Row from_c(const tandem_field* fields, std::size_t count) {
  Row row;
  for (const tandem_field& field : non_null(fields, count, "fields"))
    row.push_back({non_null(field.name, "a field's name"), from_c(field.value)});
  return row;
}

To to_from_c(std::uint32_t to, std::uint64_t whom, To::Kind last) {
  if (to == TANDEM_TO_CLIENT && whom > UINT32_MAX) fail(ErrorCode::out_of_range, "`whom` is not a client's ID");
  return {checked_enum(to, last, "to"), whom};
}

tandem_value OutputStorage::to_c(const Property& value) {
  const Kind kind = value.kind();
  tandem_value converted{static_cast<std::uint32_t>(kind), 0, {.vector = {}}};
  if (kind == Kind::dvec3) {
    converted.as.dvec3 = static_cast<const double*>(vectors_.emplace_front(value).data());
  } else if (is_fixed(kind)) {
    visit_inline(kind, [&]<class T>(T) { fixed_to_c(value.stored<T>(), converted); });
  } else if (is_text(kind)) {
    const auto& text = texts_.emplace_back(value).stored<std::string>();
    converted.count = static_cast<std::uint32_t>(text.size());
    converted.as.text = text.c_str();
  } else if (is_collection(kind)) {
    const auto& collection = value.stored<Collection>();
    std::vector<tandem_value>& items = items_.emplace_front();
    for (const Property& element : collection.elements()) items.push_back(to_c(element));
    for (const auto& [key, element] : collection.entries()) items.insert(items.end(), {to_c(key), to_c(element)});
    converted.count = static_cast<std::uint32_t>(collection.size());
    converted.as.items = items.data();
  }
  return converted;
}

const char* OutputStorage::text_to_c(std::string text) {
  return to_c(Property::from_text(Kind::string, std::move(text))).as.text;
}

void OutputStorage::fields_to_c(const Row& row, tandem_notice& notice) {
  std::vector<tandem_field>& fields = fields_.emplace_front();
  for (const auto& [name, value] : row) fields.push_back({text_to_c(name), to_c(value)});
  notice.fields = fields.data();
  notice.field_count = static_cast<std::uint32_t>(fields.size());
}

}  // namespace tandem::c
