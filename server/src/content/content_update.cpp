#include "content/content_update.hpp"

#include <algorithm>

#include "content/matching.hpp"

namespace tandem::content {
namespace {

const Row& defaults_in(const std::unordered_map<std::string, Row>& defaults, const std::string& type) {
  const auto found = defaults.find(type);
  return found != defaults.end() ? found->second : no_values;
}

std::string of_type(const char* verb, const std::string& type) {
  return std::string(verb).append(" entities of type '").append(type).append("'");
}

}  // namespace

std::string label_of(const Entry& entry) {
  const Property* name = find_value(entry.values, "name");
  std::string label = entry.id ? dedicated::label_of(entry.id) : entry.part == Entry::Part::spawn ? "a spawn" : "one";
  if (name != nullptr && name->kind() == Kind::string)
    label.append(" named \"").append(name->stored<std::string>(), 0, 60).append("\"");
  return label;
}

ContentUpdate::ContentUpdate(const Schema& schema, State& content, const std::vector<Entry>& before, bool reset,
                             Report& report)
    : schema_(schema), content_(content), reset_(reset), report_(report) {
  std::vector<const Entry*> bases;
  for (const Entry& entry : before) {
    if (entry.is_content()) bases.push_back(&entry);
    if (entry.part == Entry::Part::type) old_defaults_[entry.type] = entry.values;
    if (entry.part != Entry::Part::properties) continue;
    for (const auto& [name, type] : entry.values) {
      if (type == Property("transient")) were_transient_.push_back(name);
    }
  }
  for (Entry& entry : entries_of(schema)) {
    if (entry.part == Entry::Part::type) new_defaults_[entry.type] = std::move(entry.values);
  }
  link_to(bases);
}

void ContentUpdate::link_to(const std::vector<const Entry*>& bases) {
  std::vector<const Entry*> entries;
  entries.reserve(content_.items.size());
  for (const Item& item : content_.items) entries.push_back(&item.entry);
  const std::vector<const Entry*> pairs = match(bases, entries, Likeness::edited);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i] != nullptr) content_.items[i].entry.key = pairs[i]->key;
    // An entry that left nothing in the save is created again, as a new one is.
    const bool is_saved = pairs[i] != nullptr && !pairs[i]->transient && pairs[i]->count > 0;
    links_.push_back({is_saved ? pairs[i] : nullptr, &content_.items[i]});
  }
  const std::unordered_set<const Entry*> continued(pairs.begin(), pairs.end());
  for (const Entry* base : bases) {
    if (!continued.contains(base) && !base->transient && base->count > 0) links_.push_back({base});
  }
  for (Link& link : links_) {
    if (link.base == nullptr && link.item->entry.id) by_key_[link.item->entry.id.value()] = &link;  // See follow().
    if (link.base == nullptr) continue;
    by_key_[link.base->key] = &link;
    if (link.base->id) by_id_[link.base->id] = &link;
  }
}

void ContentUpdate::take(Adoption adoption) {
  for (const auto& [id, item] : adoption.items) by_id_[id] = &links_[item];
  adoption_ = std::move(adoption);
}

ContentUpdate::Link* ContentUpdate::link_of(const Saved& saved) {
  if (const auto link = by_id_.find(saved.id); link != by_id_.end()) return link->second;
  const auto link = by_key_.find(origin_in(saved.record.values));
  return link != by_key_.end() ? link->second : nullptr;
}

const Row& ContentUpdate::stated_for(const Saved& saved) {
  const Link* link = link_of(saved);
  return link != nullptr && link->item != nullptr ? link->item->entry.values : no_values;
}

bool ContentUpdate::apply(Saved& saved) {
  if (Link* link = link_of(saved)) return follow(*link, saved);
  const auto old = old_defaults_.find(saved.record.type);
  if (old != old_defaults_.end())
    merge_into(saved, {no_values, old->second}, {no_values, defaults_in(new_defaults_, saved.record.type)}, false);
  return true;
}

bool ContentUpdate::follow(Link& link, Saved& saved) {
  const bool is_surplus = link.item == nullptr || (link.base != nullptr && link.item->entry.count < link.base->count &&
                                                   link.entities >= link.item->entry.count);
  if (is_surplus && saved.user) {
    // What a player owns is the player's. With its own ID as its origin, it is known if the files name it again.
    if (link.base->id) set_value(saved.record.values, origin_name, saved.id.value());
    return true;
  }
  if (is_surplus) {
    report_.changes.add(of_type("remove", saved.record.type), saved.label());
    return false;
  }
  ++link.entities;
  const Entry& entry = link.item->entry;
  if (entry.id && entry.id != saved.id) {
    report_.refusals.add("the content gives a new ID to an entity that is saved under another",
                         saved.label() + " would be " + std::to_string(entry.id.value()),
                         "give it the ID that it has, or remove it in one start and add the other in the next");
  }
  if (!entry.id) set_value(saved.record.values, origin_name, entry.key);
  if (saved.record.type != entry.type && (reset_ || link.base == nullptr || link.base->type != entry.type)) {
    report_.changes.add("change the type to '" + entry.type + "'", saved.label());
    saved.record.type = entry.type;
  }

  if (reset_ && !saved.user)
    reset_one(entry, saved);
  else if (link.base != nullptr)
    follow_files(link, saved);
  else if (adoption_)
    adopt_one(entry, saved);
  return true;
}

void ContentUpdate::reset_one(const Entry& entry, Saved& saved) {
  Row values = all_values(entry, scattered(entry.values, entry.scatter, random_));
  std::erase_if(values, [&](const NamedValue& value) { return schema_.find(value.name)->options.transient; });
  if (!entry.id) values.push_back({std::string(origin_name), entry.key});
  if (std::ranges::is_permutation(values, saved.record.values)) return;
  report_.changes.add(of_type("reset", entry.type), saved.label());
  saved.record.values = std::move(values);
}

void ContentUpdate::follow_files(const Link& link, Saved& saved) {
  const Entry& base = *link.base;
  const Entry& entry = link.item->entry;
  Row before = base.values;
  for (const std::string& name : were_transient_) erase_value(before, name);
  Row now = entry.values;
  const Entry& scatters = entry.scatter != Vec3() ? entry : base;
  if (scatters.scatter != Vec3() && !scatters.values.empty()) {
    const std::string& position = scatters.values.back().name;
    if (base.scatter != entry.scatter || !is_same(find_value(before, position), find_value(now, position))) {
      now = scattered(std::move(now), entry.scatter, random_);
      set_value(before, position, Property());  // So that it counts as changed, whatever it is now.
    }
  }
  merge_into(saved, {before, defaults_in(old_defaults_, base.type)}, {now, defaults_in(new_defaults_, entry.type)},
             true);
}

// Nothing says whether a value that differs from the file's was changed in play or in the file, so the saved one stays.
// But if a world file has gained entities, its edits were being ignored, and few other things change its values. Then
// the file wins, and each saved value is kept under another name.
void ContentUpdate::adopt_one(const Entry& entry, Saved& saved) {
  const bool file_wins = content_.is_world_file && !adoption_->added.empty() && !saved.user;
  const bool is_scattered = entry.scatter != Vec3();
  for (const auto& [name, value] : file_wins ? all_values(entry, entry.values) : entry.values) {
    if ((is_scattered && name == entry.values.back().name) || schema_.find(name)->options.transient) continue;
    if (is_driven(schema_, entry.type, name)) {
      if (schema_.find(home_of(name)) != nullptr) set_value(saved.record.values, home_of(name), value);
      continue;
    }
    const Property* played = find_value(saved.record.values, name);
    if (played != nullptr && *played == value) continue;
    if (!file_wins) {
      report_.warnings.add("keep the saved '" + name + "', which differs from the content's", saved.label(),
                           "if the content's is meant, start once with --reset-content");
      continue;
    }
    const std::string kept_as = std::string("tandem.replaced.").append(name);
    report_.changes.add("change '" + name + "'", saved.label(), "an export shows any saved value as '" + kept_as + "'");
    if (played != nullptr) set_value(saved.record.values, kept_as, *played);
    set_value(saved.record.values, name, value);
  }
}

void ContentUpdate::merge_into(Saved& saved, const Description& before, const Description& now, bool removes) {
  merge(schema_, before, now, removes, saved.record.values,
        [&](const std::string& name) { report_.changes.add("change '" + name + "'", saved.label()); });
}

/// With the defaults of its type.
Row ContentUpdate::all_values(const Entry& entry, Row own) const {
  for (const NamedValue& preset : defaults_in(new_defaults_, entry.type)) {
    if (find_value(own, preset.name) == nullptr) own.push_back(preset);
  }
  return own;
}

void ContentUpdate::finish() {
  for (const Link& link : links_) {
    if (link.item == nullptr) break;
    const Entry& entry = link.item->entry;
    const std::uint32_t due = link.item->due = due_of(link);
    if (due == 0 || entry.transient) continue;
    const bool is_spawn = entry.part == Entry::Part::spawn;
    report_.changes.add(of_type("add", entry.type), (is_spawn ? std::to_string(due) + " from " : "") + label_of(entry));
  }
}

std::uint32_t ContentUpdate::due_of(const Link& link) {
  const Entry& entry = link.item->entry;
  const auto beyond = [&](std::uint32_t count) { return entry.count - std::min(entry.count, count); };
  if (entry.transient) return entry.count;
  if (reset_) return beyond(link.entities);
  if (link.base != nullptr) {
    if (entry.id && link.base->id && entry.id != link.base->id) return beyond(link.entities);  // It is another one.
    // Of a known entry only a rise in the count is due, since whatever else is missing was destroyed in play.
    const bool was_edited = !std::ranges::is_permutation(link.base->values, entry.values);
    if (was_edited && link.entities == 0 && beyond(link.base->count) == 0 && !link.item->respawn_seconds)
      report_.warnings.add(of_type("bring back no edited", entry.type) + " that play has destroyed", label_of(entry));
    return beyond(link.base->count);
  }
  if (!adoption_ || adoption_->added.contains(static_cast<std::size_t>(&link - links_.data())))
    return beyond(link.entities);
  // A store of format 1 does not say whether this entry's entities ever existed.
  if (link.entities == 0 && entry.count > 0 && !link.item->respawn_seconds) {
    report_.warnings.add(of_type("take as destroyed in play the missing", entry.type), label_of(entry),
                         "if they are new, start once with --reset-content");
  }
  return 0;
}

}  // namespace tandem::content
