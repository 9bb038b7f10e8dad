#include "motion/exact_values.hpp"

#include <algorithm>

#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <tandem/cereal.hpp>

namespace tandem::motion {

void ExactValues::add(const Entity& entity, const PropertyInfo& property) {
  const auto name = static_cast<std::size_t>(std::ranges::find(names, property.name) - names.begin());
  if (name == names.size()) names.push_back(property.name);
  values.push_back({entity.id(), static_cast<std::uint32_t>(name), entity.get(property.id)});
}

Bytes ExactValues::write() const {
  const auto bytes = to_bytes(*this);
  return {bytes.begin(), bytes.end()};
}

Result<ExactValues> ExactValues::read(const Bytes& bytes) {
  return from_bytes<ExactValues>({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace tandem::motion
