#include "content/migration.hpp"

#include <algorithm>

namespace tandem::content {

Migration::Migration(const Schema& schema, const std::vector<Entry>& remembered, std::vector<std::string> drop,
                     bool declares_types, Report& report)
    : schema_(schema), drop_(std::move(drop)), declares_types_(declares_types), report_(report) {
  for (const Entry& entry : remembered) {
    if (entry.part == Entry::Part::type) types_[entry.type] = entry.transient;
    if (entry.part != Entry::Part::properties) continue;
    remembers_ = true;
    for (const auto& [name, type] : entry.values) properties_[name] = type == Property("transient");
  }
}

void Migration::convert(Saved& saved) {
  store::rename(schema_, saved.record.type, saved.record.values,
                [&](const char* kind, const std::string& from, const std::string& to) {
                  report_.changes.add(std::string("rename ") + kind + " '" + from + "' to '" + to + "'", saved.label());
                });
  for (auto& [name, value] : saved.record.values) {
    const PropertyInfo* info = schema_.find(name);
    if (info == nullptr || value.empty()) continue;
    if (Result<Property> converted = tandem::convert(value, *info, Conversion::exact)) value = *std::move(converted);
  }
}

void Migration::drop_values(Saved& saved, const Row& stated) {
  Row kept;
  kept.reserve(saved.record.values.size());
  for (NamedValue& value : saved.record.values) {
    if (keeps_value(saved, value))
      kept.push_back(std::move(value));
    else if (const Property* own = find_value(stated, value.name); own && !schema_.find(value.name)->options.transient)
      kept.push_back({value.name, *own});
  }
  saved.record.values = std::move(kept);
}

// Only what this start takes away counts as lost. A name that the last start did not know either has come from a zone
// with a newer schema, or is a type that the game never declares.
bool Migration::keeps_type(const Saved& saved) {
  const std::string& name = saved.record.type;
  const TypeInfo* type = schema_.find_type(name);
  const auto before = types_.find(name);
  if (before != types_.end() && before->second) return true;
  if (type != nullptr && type->transient) {
    return !lose(saved, name, "type '" + name + "' is transient now, but is saved",
                 "take `transient` off it to keep these");
  }
  const bool was_declared = remembers_ ? before != types_.end() : declares_types_;
  if (!was_declared || (type != nullptr && type->declared)) return true;
  return !lose(saved, name, "type '" + name + "' is no longer declared, but is saved",
               "declare it again, or give its new name `was = \"" + name + "\"`");
}

bool Migration::keeps_value(const Saved& saved, const NamedValue& value) {
  const std::string& name = value.name;
  if (value.value.empty()) return true;
  const PropertyInfo* info = schema_.find(name);
  if (info != nullptr && !info->options.transient) {
    const Result<Property> converted = tandem::convert(value.value, *info, Conversion::exact);
    return converted || !lose(saved, name, "a saved '" + name + "' no longer fits its type, " + name_of(*info),
                              converted.error().message + "; restore the type, or first change these values");
  }

  // Tandem's own bookkeeping may go, but not the parent without which a rider's position means nothing.
  if (name.starts_with("tandem.") && name != "tandem.parent") return true;
  const auto before = properties_.find(name);
  if (info != nullptr) {
    return (before != properties_.end() && before->second) ||
           !lose(saved, name, "property '" + name + "' is transient now, but has saved values",
                 "take `transient` off it to keep them");
  }
  if (const PropertyInfo* renamed = store::find_renamed(schema_, name)) {
    return !lose(saved, name, "'" + renamed->name + "' was '" + name + "', but both have saved values",
                 "take `was` off it and declare both");
  }
  return (remembers_ && before == properties_.end()) ||
         !lose(saved, name, "property '" + name + "' is no longer declared, but has saved values",
               "declare it again, or give its new name `was = \"" + name + "\"`");
}

bool Migration::lose(const Saved& saved, const std::string& name, const std::string& finding,
                     const std::string& remedy) {
  const bool given_up = std::ranges::find(drop_, name) != drop_.end();
  if (given_up)
    report_.changes.add("drop what is saved as '" + name + "'", saved.label());
  else
    report_.refusals.add(finding, saved.label(), remedy + ", or start once with --drop " + name + " to delete them");
  return given_up;
}

}  // namespace tandem::content
