#include "replication/client/remote_schema.hpp"

#include "model/structs.hpp"
#include "wire/item_writer.hpp"

namespace tandem::replication {
namespace {

// The schema outlives a session, and a server can begin any number of those.
void require_room(std::size_t names, std::size_t max_properties) {
  wire::require_within(names + 1, max_properties, "the number of properties or types from all sessions",
                       "max_properties");
}

}  // namespace

void RemoteSchema::load_catalog(InputArchive& in, std::size_t max_properties) {
  catalog_.load_additions(in, max_properties);
  while (properties_.size() < catalog_.size().properties) {
    properties_.emplace_back();
    pair_up(properties_.size() - 1, max_properties);
  }
  while (types_.size() < catalog_.size().types) {
    const std::string& name = catalog_.type_name(types_.size());
    if (schema_.find_type(name) == nullptr) require_room(schema_.type_count(), max_properties);
    const Result<const TypeInfo*> type = schema_.find_or_add_type(name);
    wire::require(bool(type), "a type has an impossible name");
    types_.push_back((*type)->index);
  }
}

bool RemoteSchema::follow_schema() {
  if (std::exchange(followed_, schema_.property_count()) == schema_.property_count()) return false;
  bool gained = false;
  for (std::size_t property = 0; property < properties_.size(); ++property) {
    if (properties_[property]) continue;
    pair_up(property, 0);
    gained |= bool(properties_[property]);
  }
  return gained;
}

void RemoteSchema::pair_up(std::size_t property, std::size_t max_properties) {
  const PropertyId local = properties_[property] = match(catalog_[property], max_properties);
  if (!local) return;
  formats_.resize(schema_.property_count());
  formats_[local.index] = &catalog_[property];
}

PropertyId RemoteSchema::match(const wire::Format& format, std::size_t max_properties) {
  if (format.type.kind == Kind::none) return {};
  const PropertyInfo* own = schema_.find(format.name);
  if (own == nullptr) {
    if (!adopts_) return {};
    require_room(schema_.property_count(), max_properties);
    const Result<PropertyId> added = schema_.add(format.name, format.type, format.options);
    wire::require(bool(added), "a property has an impossible name or options");
    return *added;
  }
  if (*own == format.type) return own->id;
  throw wire::Refusal(ReasonCode::schema_conflict, "property '" + format.name + "' is " + name_of(format.type) +
                                                       " on the server and " + name_of(*own) +
                                                       " on the client; give it one type on both sides, or a new name");
}

void RemoteSchema::require_readable(EntityId entity, std::uint32_t property, const Property& value) const {
  const wire::Format& format = catalog_[property];
  if (format.type.kind != Kind::structure && format.type.element != Kind::structure) return;
  const PropertyInfo* own = schema_.find(properties_[property]);
  // A server cannot check members that it does not know, so an owner could have every non-owner disconnected.
  if (own == nullptr || (own->options.owner_writes && format.options.owner_writes)) return;
  if (const Status readable = detail::check_structs(value, *own); !readable) {
    throw wire::Refusal(ReasonCode::schema_conflict,
                        detail::describe(entity) + ": " + detail::about_property(own->name, readable.error()).message +
                            "; only append members to a struct, or give the property a new name");
  }
}

void RemoteSchema::load_codes(InputArchive& in) {
  wire::Codebook book = *books_[epoch_ % books_.size()];
  book.load_changes(in, catalog_.words());
  books_[++epoch_ % books_.size()] = std::move(book);
}

const wire::Codebook* RemoteSchema::book(unsigned epoch_bits) const {
  const unsigned age = (epoch_ - epoch_bits) % wire::epochs_told_apart;
  return age < books_.size() && age <= epoch_ ? &*books_[(epoch_ - age) % books_.size()] : nullptr;
}

}  // namespace tandem::replication
