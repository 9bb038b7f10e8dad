#include "model/precision.hpp"

#include <array>
#include <cstring>

#include <tandem/collection.hpp>
#include <tandem/schema.hpp>

namespace tandem {
namespace {

Property round_one(const detail::Quantizer& quantizer, const Property& value) {
  if (!is_real(value.kind())) return value;
  if (value.kind() == Kind::float64) return quantizer.round(value.stored<double>());
  if (value.kind() == Kind::dvec3) {
    const auto& [x, y, z] = value.stored<DVec3>();
    return DVec3{quantizer.round(x), quantizer.round(y), quantizer.round(z)};
  }
  std::array<float, 4> parts{};
  std::memcpy(parts.data(), value.data(), fixed_size(value.kind()));
  for (float& part : parts) part = quantizer.round(part);
  return Property::from_fixed(value.kind(), parts.data());
}

}  // namespace

Property rounded(const PropertyInfo& info, const Property& value) {
  if (info.options.precision == 0) return value;
  const detail::Quantizer quantizer(info.options.precision);
  if (!is_collection(value.kind())) return round_one(quantizer, value);
  const auto& exact = value.stored<Collection>();
  Collection result(value.kind());
  for (const Property& element : exact.elements()) result.push_back(round_one(quantizer, element));
  for (const auto& [key, element] : exact.entries()) result.set(key, round_one(quantizer, element));
  return result;
}

}  // namespace tandem
