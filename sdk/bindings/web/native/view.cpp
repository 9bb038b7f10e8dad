#include "view.hpp"

#include <emscripten/bind.h>

namespace tandem::web {

const Entity* View::find_or_lent(std::uint64_t id) const {
  return lent_ != nullptr && lent_->id() == EntityId(id) ? lent_ : find(EntityId(id));
}

template <class Read>
Js View::with(std::uint64_t id, Read read) const {
  const Entity* entity = find_or_lent(id);
  if (entity == nullptr) return to_js(Error{ErrorCode::not_found, "entity " + std::to_string(id) + " is gone"});
  return Js(read(*entity));
}

Js View::ids(const Js& type) const {
  const std::string wanted = type.isString() ? type.as<std::string>() : "";
  Js found = Js::array();
  for (const Entity* entity : all()) {
    if (wanted.empty() || entity->is_a(wanted)) found.call<void>("push", entity->id().value());
  }
  return found;
}

Js View::type(std::uint64_t id) const {
  return with(id, [](const Entity& entity) { return entity.type(); });
}

Js View::owner(std::uint64_t id) const {
  return with(id, [](const Entity& entity) { return entity.owner().value(); });
}

Js View::is_a(std::uint64_t id, const std::string& type) const {
  return with(id, [&](const Entity& entity) { return entity.is_a(type); });
}

Js View::has(std::uint64_t id, std::uint64_t key) const {
  const auto info = find_property(schema(), key);
  if (!info) return to_js(info.error());
  return with(id, [&](const Entity& entity) { return entity.has((*info)->id); });
}

Js View::get(std::uint64_t id, std::uint64_t key) const {
  const auto info = find_property(schema(), key);
  if (!info) return to_js(info.error());
  return with(id, [&](const Entity& entity) { return to_js(read(entity, **info)); });
}

Js View::set(std::uint64_t id, std::uint64_t key, const Js& value) {
  const auto info = find_property(schema(), key);
  if (!info) return to_js(info.error());
  const Result<Property> converted = from_js(value, **info);
  if (!converted) return to_js(Error{converted.error().code, (*info)->name + ": " + converted.error().message});
  return with(id, [&](const Entity& entity) {
    if (Entity* writable = find_writable(entity.id())) return to_js(writable->set((*info)->id, *converted));
    return to_js(
        Error{ErrorCode::read_only, "only an entity of the mirror, or one that a step advances, can be written"});
  });
}

Js View::properties(std::uint64_t id) const {
  return with(id, [&](const Entity& entity) {
    Js values = Js::global("Map").new_();
    entity.for_each_value(
        [&](const PropertyInfo& info, const void*) { values.call<void>("set", info.name, to_js(read(entity, info))); });
    return values;
  });
}

Property View::read(const Entity& entity, const PropertyInfo& info) const {
  return entity.has(info.id) ? entity.get(info.id) : info.options.default_value;
}

int View::keep(Subscription subscription) {
  subscriptions_[++last_subscription_] = std::move(subscription);
  return last_subscription_;
}

EMSCRIPTEN_BINDINGS(view) {
  emscripten::class_<View>("View")
      .smart_ptr<std::shared_ptr<View>>("View")
      .function("ids", &View::ids)
      .function("exists", &View::exists)
      .function("type", &View::type)
      .function("owner", &View::owner)
      .function("isA", &View::is_a)
      .function("has", &View::has)
      .function("get", &View::get)
      .function("set", &View::set)
      .function("properties", &View::properties)
      .function("cancel", &View::cancel);
}

}  // namespace tandem::web
