#pragma once

// Lets templates that take a Key<T> serve properties whose types only JavaScript knows.

#include <tandem/blend.hpp>
#include <tandem/collection.hpp>

#include "options.hpp"

namespace tandem {
namespace web {

/// Stands for any List or Map.
struct AnyCollection {
  Collection items;
};

}  // namespace web

template <>
struct ValueTraits<web::AnyCollection> {
  using Stored = Collection;
  static constexpr ValueType type{Kind::list};
  static Collection store(const web::AnyCollection& value) { return value.items; }
  static web::AnyCollection load(const Collection& items) { return {items}; }
};

namespace web {

/// Calls `visit(Key<T>)` with a T that is stored as the property is.
template <class Visit>
decltype(auto) visit_key(const PropertyInfo& info, Visit visit) {
  const auto as = [&]<class T>(T) {
    Key<T> key;
    static_cast<PropertyId&>(key) = info.id;
    return visit(key);
  };
  if (is_collection(info.kind)) return as(AnyCollection{Collection()});
  return is_text(info.kind) ? as(std::string()) : visit_fixed(info.kind, as);
}

inline Result<Teleports> read_teleports(const Schema& schema, const Js& given, std::uint64_t counter) {
  Teleports teleports;
  if (const Status read = Options(given).read("beyond", teleports.beyond).status(); !read) return read.error();
  if (counter == 0) return teleports;
  const auto info = find_property(schema, counter);
  if (!info) return info.error();
  teleports.counter = (*info)->id;
  return teleports;
}

}  // namespace web
}  // namespace tandem
