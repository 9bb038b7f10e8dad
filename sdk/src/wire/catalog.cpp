#include "wire/catalog.hpp"

#include <cereal/types/string.hpp>

#include "wire/value.hpp"

namespace tandem::wire {
namespace {

AudienceMask audience_of(const PropertyInfo& info) {
  switch (info.options.audience) {
    case Audience::everyone:
      return audience::everyone;
    case Audience::owner:
      return audience::owner;
    case Audience::others:
      return audience::others;
    case Audience::nearby:
      return audience::nearby;
    case Audience::room:
      return audience::room(info.room_index);
    default:
      return 0;
  }
}

template <class Archive>
void describe(Archive& archive, std::conditional_t<Archive::is_loading::value, Format, const Format>& format) {
  auto& type = format.type;
  const auto byte = [](auto& kind) { return cereal::binary_data(&kind, 1); };
  archive(byte(type.kind));
  if (type.kind == Kind::none) return;
  // An adopted schema knows what only owners get, so that a mirror's dump leaves it out as the server's does.
  auto flags = static_cast<std::uint8_t>((format.options.owner_writes ? 1 : 0) +
                                         (format.options.audience == Audience::owner ? 2 : 0));
  archive(format.name, type.bits, flags);
  if constexpr (Archive::is_loading::value) {
    require(flags < 4, "a property has unknown flags");
    format.options.owner_writes = (flags & 1) != 0;
    format.options.audience = (flags & 2) != 0 ? Audience::owner : Audience::everyone;
  }
  if (is_collection(type.kind)) archive(byte(type.element), byte(type.key), type.key_bits);
  // Most are zero, and then take a byte.
  for (auto* number : {&format.options.precision, &format.options.wrap}) {
    bool given = *number != 0;
    archive(given);
    if (given) archive(*number);
  }
}

std::uint32_t unit_of(double precision) {
  if (!(precision >= 0x1p-22 && precision < 1)) return 0;
  return static_cast<std::uint32_t>(std::lround((1 << WordInfo::unit_fraction_bits) / precision));
}

bool is_sound(const ValueType& type) {
  if (type.kind == Kind::list) return is_single(type.element);
  if (type.kind == Kind::map) return is_single(type.element) && is_single(type.key);
  return type.kind == Kind::none || is_single(type.kind);
}

}  // namespace

Format& Catalog::add(std::string name, const ValueType& type, const PropertyOptions& options) {
  const double steps = is_real(type.kind) ? options.wrap / options.precision : options.wrap;
  Format& format = formats_.emplace_back();
  format = {.type = type,
            .audience = type.kind == Kind::none ? 0 : audience::everyone,
            .first_word = words_,
            .period = steps >= 2 && steps <= 1 << 30 ? static_cast<std::int32_t>(std::lround(steps)) : 0,
            .unit = unit_of(options.precision),
            .quantizer = detail::Quantizer(options.precision),
            .name = std::move(name),
            .options = options};
  words_ += words_in(type.kind);
  by_index_.push_back(&format);
  return format;
}

bool Catalog::describes(const RecordHeader& header) const {
  const auto has = [&](const PropertySet& set) { return set.empty() || set.back() < by_index_.size(); };
  return header.type < types_.size() && has(header.tuple) && has(header.valued) && has(header.bare);
}

void Catalog::follow(const Schema& schema) {
  while (formats_.size() < schema.property_count()) {
    const PropertyInfo& info = schema.property(formats_.size());
    if (audience_of(info) == 0) {
      add({}, {}, {});
    } else {
      audiences_ |= add(info.name, info, info.options).audience = audience_of(info);
    }
  }
  while (types_.size() < schema.type_count()) types_.push_back(schema.type(types_.size()).name);
}

void Catalog::save_additions(OutputArchive& out, Size since) const {
  out.write_varint(formats_.size() - since.properties);
  for (std::size_t property = since.properties; property < formats_.size(); ++property) {
    const Format& format = formats_[property];
    describe(out, format);
    if (format.type.kind == Kind::none) continue;
    // A default is a value too, so only a public one is told.
    const Property& usual =
        format.audience == audience::everyone ? format.options.default_value : Property::zero(format.type.kind);
    write_value(out, Format{format.type}, usual.data());
  }
  out.write_varint(types_.size() - since.types);
  for (std::size_t type = since.types; type < types_.size(); ++type) out(types_[type]);
}

void Catalog::load_additions(InputArchive& in, std::size_t limit) {
  std::size_t count = in.read_size();
  require_within(formats_.size() + count, limit, "the number of the server's properties", "max_properties");
  for (; count > 0; --count) {
    Format format;
    describe(in, format);
    require(is_sound(format.type) && format.name.size() <= max_name_bytes, "a property has an impossible type or name");
    if (format.type.kind != Kind::none) format.options.default_value = read_value(in, Format{format.type});
    add(std::move(format.name), format.type, format.options);
  }
  count = in.read_size();
  require_within(types_.size() + count, limit, "the number of the server's types", "max_properties");
  for (; count > 0; --count) in(types_.emplace_back());
}

}  // namespace tandem::wire
