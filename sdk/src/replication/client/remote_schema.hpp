#pragma once

#include <array>
#include <optional>

#include "wire/catalog.hpp"
#include "wire/codebook.hpp"

namespace tandem::replication {

/// What a client needs to read a server's bytes: its catalog, matched by name with the client's schema, and its codes.
class RemoteSchema {
 public:
  /// If it `adopts`, the schema gains the properties that it lacks.
  RemoteSchema(const Schema& schema, bool adopts) : schema_(schema), adopts_(adopts) { books_[0].emplace(); }

  /// Throws Refusal if a property has another type here.
  void load_catalog(InputArchive& in, std::size_t max_properties);
  void load_codes(InputArchive& in);
  /// Before any codes.
  void expect(wire::ChunkFormat format) { books_[0].emplace(format); }
  /// Matches what the client's schema has gained since, and says whether any of that is the server's too.
  bool follow_schema();

  const wire::Catalog& catalog() const { return catalog_; }
  /// None for a property that this client does not mirror.
  PropertyId local_property(std::uint32_t property) const { return properties_[property]; }
  std::uint32_t local_type(std::uint32_t type) const { return types_[type]; }
  /// The server's declaration of a property of the client's schema, or null.
  const wire::Format* format_of(PropertyId local) const {
    return local.index < formats_.size() ? formats_[local.index] : nullptr;
  }
  bool owner_writes(PropertyId local) const {
    return format_of(local) != nullptr && format_of(local)->options.owner_writes;
  }
  /// Throws Refusal if this client's struct cannot read the value, or the element, that the server sent.
  void require_readable(EntityId entity, std::uint32_t property, const Property& value) const;
  /// Null if it has not come yet, or is long gone.
  const wire::Codebook* book(unsigned epoch_bits) const;

 private:
  void pair_up(std::size_t property, std::size_t max_properties);
  PropertyId match(const wire::Format& format, std::size_t max_properties);

  Schema schema_;
  bool adopts_;
  std::size_t followed_ = schema_.property_count();
  wire::Catalog catalog_;
  std::vector<PropertyId> properties_;
  std::vector<const wire::Format*> formats_;
  std::vector<std::uint32_t> types_{0};
  std::array<std::optional<wire::Codebook>, 4> books_;
  unsigned epoch_ = 0;
};

}  // namespace tandem::replication
