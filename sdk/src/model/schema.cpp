#include <tandem/schema.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>
#include <set>
#include <unordered_map>

#include "base/keyed_hash.hpp"
#include "model/errors.hpp"
#include "model/precision.hpp"

namespace tandem {

using detail::about_property;
using detail::in_quotes;

namespace {

Error invalid(std::string message) { return {ErrorCode::invalid_argument, std::move(message)}; }

Status validate_name(std::string_view name) {
  if (name.empty()) return invalid("the name is empty");
  if (name.size() > max_name_bytes) return Error{ErrorCode::limit_exceeded, "the name is past max_name_bytes (255)"};
  return {};
}

bool allows_bits(Kind kind, std::uint8_t bits) {
  return bits == 0 || ((bits == 8 || bits == 16) && (kind == Kind::int32 || kind == Kind::uint32));
}

Status validate(const ValueType& type, const PropertyOptions& options) {
  const Kind single = is_collection(type.kind) ? type.element : type.kind;
  const bool has_stray_kinds =
      (!is_collection(type.kind) && type.element != Kind::none) || (type.kind != Kind::map && type.key != Kind::none);
  if (!is_single(single) || has_stray_kinds || !allows_bits(single, type.bits) ||
      !allows_bits(type.key, type.key_bits)) {
    return invalid(name_of(type) + " is not a type that a property can have");
  }
  if (type.kind == Kind::map && (!is_single(type.key) || is_real(type.key) || type.key == Kind::structure)) {
    return invalid("a map's keys must be bools, integers, strings, bytes or entities");
  }
  if (options.precision != 0) {
    if (!is_real(single)) return invalid("precision applies to floats, doubles and vectors, not " + name_of(type));
    if (std::isnan(options.precision) || options.precision < detail::min_precision ||
        options.precision > detail::max_precision) {
      return invalid("precision must be 0 or between 1e-12 and 1e12");
    }
  }
  if (!std::isfinite(options.wrap) || options.wrap < 0) return invalid("wrap must be 0 or a positive period");
  if (options.audience > Audience::room) return invalid("there is no such audience");
  if (options.owner_writes && is_collection(type.kind))
    return invalid("owner_writes applies to single values; change a list or map with a command");
  if (options.owner_writes && (options.audience == Audience::others || options.audience == Audience::server))
    return invalid("owner_writes needs an audience that includes the owner");
  if ((options.audience == Audience::room) == options.room.empty()) {
    return invalid("the audience `room` and the option `room`, which names the room's property, go together");
  }
  return {};
}

constexpr std::string_view parent_name = "tandem.parent";
// No entity has these two. Their defaults are names, which thus reach the clients that adopt the schema.
constexpr std::string_view parent_position_name = "tandem.parent.position";
constexpr std::string_view parent_rotation_name = "tandem.parent.rotation";

Status validate_pose(const PropertyInfo* position, const PropertyInfo* rotation) {
  if (position == nullptr || !is_position(position->kind))
    return invalid("attachment needs a position that is a Vec2, Vec3 or DVec3 of this schema");
  const Audience audience = position->options.audience;
  if (audience != Audience::everyone && audience != Audience::nearby)
    return invalid("attachment needs a position whose audience is everyone, or those nearby");
  if (rotation == nullptr) return {};
  const bool is_angle = rotation->kind == Kind::float32 && rotation->options.wrap > 0;
  if (position->kind == Kind::vec2 ? !is_angle : rotation->kind != Kind::quat)
    return invalid("attachment needs a rotation that is a Quat, or with a Vec2 a float whose `wrap` is a full turn");
  if (rotation->options.audience != audience || rotation->options.owner_writes != position->options.owner_writes)
    return invalid("attachment needs a position and a rotation with the same `audience` and `owner_writes`");
  return {};
}

template <class Info>
Info* find_in(const std::unordered_map<std::string_view, Info*, KeyedHash>& names, std::string_view name) {
  const auto found = names.find(name);
  return found != names.end() ? found->second : nullptr;
}

}  // namespace

/// Keeps a saved name from having two meanings: it is either in use, or the former name of one thing.
class FormerNames {
 public:
  Status add(std::string_view name, const std::string& was, bool was_is_declared) {
    if (names_.contains(name)) return invalid("it is another's former name; remove that `was` first");
    if (was.empty()) return {};
    if (was == name || was_is_declared) return invalid("its former name " + in_quotes(was) + " is still declared");
    if (!names_.insert(was).second) return invalid(in_quotes(was) + " is the former name of another already");
    return {};
  }

 private:
  std::set<std::string, std::less<>> names_;
};

struct Schema::Data {
  // The top bits keep every stamp clear of 0 and of no_stamp.
  std::uint32_t tag = (std::random_device()() >> 2) | (1U << 30);
  std::deque<PropertyInfo> properties;
  std::deque<TypeInfo> types;
  std::unordered_map<std::string_view, PropertyInfo*, KeyedHash> property_names;
  std::unordered_map<std::string_view, TypeInfo*, KeyedHash> type_names;
  std::unordered_map<const detail::ClassInfo*, const TypeInfo*> type_of_class;
  FormerNames former_properties, former_types;
  std::vector<PropertyId> rooms;
  AttachmentInfo attachment;
  Status status;

  TypeInfo& type_named(std::string_view name) {
    if (TypeInfo* known = find_in(type_names, name)) return *known;
    types.push_back({static_cast<std::uint32_t>(types.size()), std::string(name)});
    type_names.emplace(types.back().name, &types.back());
    return types.back();
  }

  Status assign_room(PropertyInfo& info) {
    const PropertyInfo* room = find_in(property_names, info.options.room);
    if (room == nullptr || room->kind != Kind::uint64) {
      return invalid("its room " + in_quotes(info.options.room) + " must be a uint64 property that is declared first");
    }
    const auto index = static_cast<std::size_t>(std::ranges::find(rooms, room->id) - rooms.begin());
    if (index == max_room_properties) {
      return Error{ErrorCode::limit_exceeded, "more than max_room_properties (24) properties are named as rooms"};
    }
    if (index == rooms.size()) rooms.push_back(room->id);
    info.room = room->id;
    info.room_index = static_cast<std::uint8_t>(index);
    return {};
  }

  Status complete(PropertyInfo& info) {
    if (Status valid = validate_name(info.name); !valid) return valid;
    if (property_names.contains(info.name)) return Error{ErrorCode::already_exists, "it is declared twice"};
    if (Status valid = validate(info, info.options); !valid) return valid;
    Property& value = info.options.default_value;
    Result<Property> converted = convert(value.empty() ? Property::zero(info.kind) : value, info);
    if (!converted) return Error{converted.error().code, "its default: " + converted.error().message};
    value = *std::move(converted);
    if (Status placed = info.options.room.empty() ? Status() : assign_room(info); !placed) return placed;
    return former_properties.add(info.name, info.options.was, property_names.contains(info.options.was));
  }
};

Schema::Schema() : data_(std::make_shared<Data>()) { data_->type_named("").declared = true; }

Result<PropertyId> Schema::add(std::string_view name, const ValueType& type, PropertyOptions options) {
  const PropertyId id{static_cast<std::uint32_t>(property_count()), data_->tag};
  PropertyInfo info{type, id, std::string(name), std::move(options)};
  if (const Status valid = data_->complete(info); !valid) return about_property(name, valid.error());
  PropertyInfo& added = data_->properties.emplace_back(std::move(info));
  data_->property_names.emplace(added.name, &added);
  if (added.name == parent_name && added.kind == Kind::entity) recognize_attachment(id);
  return id;
}

// From the properties alone, so that it works in an adopted schema too.
void Schema::recognize_attachment(PropertyId parent) {
  const auto named_by = [this](std::string_view name) {
    const PropertyInfo* holder = find(name);
    return holder != nullptr ? find(holder->options.default_value.as<std::string>().value_or("")) : nullptr;
  };
  const PropertyInfo* position = named_by(parent_position_name);
  const PropertyInfo* rotation = named_by(parent_rotation_name);
  if (validate_pose(position, rotation)) data_->attachment = {position, rotation, Key<EntityId>(parent)};
}

Key<EntityId> Schema::allow_attachment(PropertyId position, PropertyId rotation) {
  AttachmentInfo& known = data_->attachment;
  const PropertyInfo* place = find(position);
  const PropertyInfo* turn = find(rotation);
  if (!latch(rotation && turn == nullptr ? Status(detail::foreign_key()) : validate_pose(place, turn))) return {};
  if (known.position == place && known.rotation == turn) return known.parent;
  if (known.parent) {
    latch(Error{ErrorCode::already_exists, "attachment is allowed already, with another position or rotation"});
    return {};
  }
  add<std::string>(parent_position_name, {.default_value = place->name, .transient = true});
  add<std::string>(parent_rotation_name, {.default_value = turn != nullptr ? turn->name : "", .transient = true});
  const bool transient = place->options.transient;
  add<EntityId>(parent_name, {.audience = place->options.audience, .transient = transient});
  known.boarded_at = add<DVec3>("tandem.boarded_at", {.audience = Audience::server, .transient = transient});
  known.boarded_facing = add<Quat>("tandem.boarded_facing", {.audience = Audience::server, .transient = transient});
  return known.parent;
}

const AttachmentInfo* Schema::attachment() const { return data_->attachment.parent ? &data_->attachment : nullptr; }

Status Schema::declare_type(std::string_view name, TypeOptions options, const detail::ClassInfo* subclass) {
  const auto refuse = [&](const Error& error) {
    return Error{error.code, "type " + in_quotes(name) + ": " + error.message};
  };
  if (const Status valid = validate_name(name); !valid) return refuse(valid.error());
  if (const TypeInfo* known = find_type(name); known != nullptr && known->declared) {
    return refuse({ErrorCode::already_exists, "it is declared twice"});
  }
  const TypeInfo* parent = find_type(options.parent);
  if (parent == nullptr || !parent->declared) {
    return refuse({ErrorCode::not_found, "declare its parent " + in_quotes(options.parent) + " first"});
  }
  const auto defaults = resolve(options.defaults);
  if (!defaults) return refuse(defaults.error());
  const TypeInfo* former = find_type(options.was);
  if (const Status free = data_->former_types.add(name, options.was, former != nullptr && former->declared); !free)
    return refuse(free.error());

  TypeInfo& type = data_->type_named(name);
  type.declared = true;
  type.was = std::move(options.was);
  type.transient = options.transient || parent->transient;
  type.shared = options.shared || parent->shared;
  type.parent = parent->index != 0 ? parent : nullptr;
  type.subclass = subclass != nullptr ? subclass : parent->subclass;
  type.defaults = parent->defaults;
  type.defaults.insert(type.defaults.end(), defaults->begin(), defaults->end());
  type.actions = parent->actions;
  for (ActionMaker& maker : options.actions) type.actions.push_back(std::move(maker));
  if (subclass != nullptr) data_->type_of_class.emplace(subclass, &type);
  return {};
}

Result<const TypeInfo*> Schema::find_or_add_type(std::string_view name) {
  if (const TypeInfo* known = find_type(name)) return known;
  if (const Status valid = validate_name(name); !valid) {
    return Error{valid.error().code, "type " + in_quotes(name) + ": " + valid.error().message};
  }
  return &data_->type_named(name);
}

Status Schema::latch(Status status) {
  if (data_->status) data_->status = status;
  return status;
}

Status Schema::status() const { return data_->status; }

Result<PropertyId> Schema::find(std::string_view name, const ValueType& type) const {
  const PropertyInfo* info = find(name);
  if (info == nullptr) return detail::unknown_property(name);
  // A narrow integer or enum may stand for a property of its full kind, as one declared from data is.
  ValueType wanted = type;
  if (info->bits == 0) wanted.bits = 0;
  if (info->key_bits == 0) wanted.key_bits = 0;
  if (wanted != *info) {
    return about_property(name, {ErrorCode::wrong_type, "it is " + name_of(*info) + ", not " + name_of(type)});
  }
  return info->id;
}

const PropertyInfo* Schema::find(std::string_view name) const { return find_in(data_->property_names, name); }

const PropertyInfo* Schema::find(PropertyId id) const {
  return id.tag == data_->tag && id.index < property_count() ? &property(id.index) : nullptr;
}

const TypeInfo* Schema::find_type(std::string_view name) const {
  return name.empty() ? &type(0) : find_in(data_->type_names, name);
}

const TypeInfo* Schema::find_type(const detail::ClassInfo& subclass) const {
  const auto found = data_->type_of_class.find(&subclass);
  return found != data_->type_of_class.end() ? found->second : nullptr;
}

Result<std::vector<PropertyValue>> Schema::resolve(const Row& row) const {
  std::vector<PropertyValue> values;
  for (const auto& [name, value] : row) {
    const PropertyInfo* info = find(name);
    if (info == nullptr) return detail::unknown_property(name);
    if (value.empty()) continue;
    Result<Property> converted = convert(value, *info, Conversion::from_data);
    if (!converted) return about_property(name, converted.error());
    values.push_back({info->id, *std::move(converted)});
  }
  return values;
}

std::size_t Schema::property_count() const { return data_->properties.size(); }
const PropertyInfo& Schema::property(std::size_t index) const { return data_->properties[index]; }
std::size_t Schema::type_count() const { return data_->types.size(); }
const TypeInfo& Schema::type(std::size_t index) const { return data_->types[index]; }

}  // namespace tandem
