#include "content/update.hpp"

#include <algorithm>
#include <set>

#include "content/content_update.hpp"
#include "store/progress.hpp"

namespace tandem::content {
namespace {

using store::Database;
using store::StoredEntity;

/// A new world leaves this many IDs after the content's own, for those that later versions of the content name.
constexpr std::uint64_t ids_for_later_content = 1'000'000;

std::vector<Entry> read_entries(Database& database, const std::string& condition, const std::string& zone) {
  std::vector<Entry> entries;
  store::read_content(database, condition + " ORDER BY id", {zone},
                      [&](const StoredEntity& row) { entries.push_back(decode_entry(row.id.value(), row.record)); });
  return entries;
}

/// Gives whether any name was a former one.
bool rename_entry(const Schema& schema, Entry& entry) {
  bool renamed = false;
  store::rename(schema, entry.type, entry.values, [&](auto&&...) { renamed = true; });
  return renamed;
}

bool has_structs(const Schema& schema) {
  for (std::size_t i = 0; i < schema.property_count(); ++i) {
    if (schema.property(i).kind == Kind::structure || schema.property(i).element == Kind::structure) return true;
  }
  return false;
}

class Planner {
 public:
  Planner(Database& database, const dedicated::StoreOptions& options, const Schema& schema, State* content)
      : database_(database), options_(options), schema_(schema), content_(content) {}

  Update plan(Purpose purpose) {
    for (Entry& entry : before_) {
      if (rename_entry(schema_, entry)) renamed_.insert(entry.key);
    }
    if (purpose == Purpose::start && store::is_shared(options_.location)) refuse_beside_former_names();
    describe_schema();
    if (content_ != nullptr) match_content();

    // Whether a struct can still read its bytes shows only in trying, and the world's own are tried by the load.
    const bool is_changed = has_changes();
    if (is_saved_ && (is_changed || options_.reset_content || purpose == Purpose::check))
      update_entities("zone = ?1");
    else if (is_saved_ && has_structs(schema_))
      update_entities("zone = ?1 AND user_id <> 0");
    if (content_update_) content_update_->finish();
    if (update_.report.refusals.empty()) refuse_taken_ids();
    remember();
    return std::move(update_);
  }

 private:
  // An entity that went back and forth would be given the former property's default, and be played with that.
  void refuse_beside_former_names() {
    if (renamed_.empty() && !before_.empty()) return;
    const std::string others =
        "zone IN (SELECT name FROM tandem_zones WHERE name <> ?1 AND expires > " + database_.dialect().now + ")";
    std::set<std::string> outdated;
    store::read_content(database_, others, {options_.zone}, [&](const StoredEntity& row) {
      Entry entry = decode_entry(row.id.value(), row.record);
      if (rename_entry(schema_, entry)) outdated.emplace(row.zone);
    });
    for (const std::string& zone : outdated) {
      update_.report.refusals.add("a running server still uses a former name", "zone '" + zone + "'",
                                  "stop all servers before a rename");
    }
  }

  void describe_schema() {
    described_ = entries_of(schema_);
    const auto had_content = std::ranges::count(before_, Entry::Part::content, &Entry::part) > 0;
    adopts_ = content_ != nullptr && is_saved_ && !had_content;
    if (had_content || content_ != nullptr) described_.push_back({Entry::Part::content});
    std::map<std::pair<Entry::Part, std::string>, std::uint64_t> keys;
    for (const Entry& entry : before_) {
      if (!entry.is_content()) keys[{entry.part, entry.type}] = entry.key;
    }
    for (Entry& entry : described_) {
      const auto known = keys.find({entry.part, entry.type});
      entry.key = known != keys.end() ? known->second : next_key_++;
    }
  }

  void match_content() {
    content_->spare_ids = is_saved_ ? 0 : ids_for_later_content;
    for (Item& item : content_->items) item.entry.key = next_key_++;
    content_update_.emplace(schema_, *content_, before_, options_.reset_content, update_.report);
    if (!adopts_) return;

    std::set<std::string> types;
    for (const Item& item : content_->items) types.insert(item.entry.type);
    std::vector<Saved> candidates;
    std::vector<EntityId> ids;
    read_saved("zone = ?1", [&](Saved saved) {
      ids.push_back(saved.id);
      store::rename(schema_, saved.record.type, saved.record.values);
      if (types.contains(saved.record.type)) candidates.push_back(std::move(saved));
    });
    std::ranges::sort(ids);  // Records that are kept in parts come last.
    std::ranges::sort(candidates, {}, &Saved::id);
    content_update_->take(adopt(schema_, content_->items, candidates, ids));
  }

  /// Calls `visit(entry, how many of its entities are yet to be created)`.
  template <class Visit>
  void for_each_present(Visit visit) const {
    for (const Entry& entry : described_) visit(entry, 0U);
    if (content_ != nullptr) {
      for (const Item& item : content_->items) visit(item.entry, item.entry.transient ? 0U : item.due);
      return;
    }
    for (const Entry& entry : before_) {
      if (entry.is_content()) visit(entry, 0U);
    }
  }

  const Entry* find_before(std::uint64_t key) const {
    const auto found = std::ranges::lower_bound(before_, key, {}, &Entry::key);
    return found != before_.end() && found->key == key ? &*found : nullptr;
  }

  bool is_stored(const Entry& entry) const {
    const Entry* stored = find_before(entry.key);
    return stored != nullptr && *stored == entry && !renamed_.contains(entry.key);
  }

  bool has_changes() const {
    std::size_t same = 0;
    std::size_t all = 0;
    for_each_present([&](const Entry& entry, std::uint32_t) {
      ++all;
      same += is_stored(entry) ? 1 : 0;
    });
    return same != all || all != before_.size();
  }

  /// A user whose entity is damaged is turned away at login, so that the others can play.
  void read_saved(const std::string& condition, const std::function<void(Saved)>& take) {
    store::Progress progress({.log = options_.log}, "checking the saved entities");
    const auto take_row = [&](const StoredEntity& row) {
      progress.step();
      take({row.id, row.user, store::decode(row.record)});
    };
    store::read_entities(database_, condition + " ORDER BY id", {options_.zone}, take_row,
                         [&](const StoredEntity& row) {
                           if (row.user && damaged_.insert(row.id).second)
                             update_.report.warnings.add("pass over damaged entities", label_of(row.id, row.user),
                                                         store::restore_advice);
                           return static_cast<bool>(row.user);
                         });
  }

  void update_entities(const std::string& condition) {
    store::Save& save = update_.save;
    read_saved(condition, [&](Saved saved) {
      const store::Record old = saved.record;
      // Losses are judged last, since the content may give an entity another type, or a value that fits.
      migration_.convert(saved);
      const bool stays = !content_update_ || content_update_->apply(saved);
      if (!migration_.keeps_type(saved) || !stays) return save.destroyed.push_back(saved.id);
      migration_.drop_values(saved, content_update_ ? content_update_->stated_for(saved) : no_values);
      if (saved.record.type == old.type && saved.record.values == old.values) return;
      save.bytes += store::encode(saved.record);
      save.entries.push_back({saved.id, saved.user, save.bytes.size()});
    });
    std::ranges::sort(save.destroyed);
  }

  void refuse_taken_ids() {
    std::set<EntityId> wanted;
    for (const Item& item : content_ != nullptr ? std::span(content_->items) : std::span<Item>()) {
      if (item.entry.id && item.due > 0) wanted.insert(item.entry.id);
    }
    if (wanted.empty()) return;
    database_.run("SELECT id, user_id FROM tandem_entities WHERE id BETWEEN ?1 AND ?2",
                  {store::sql_value(*wanted.begin()), store::sql_value(*wanted.rbegin())},
                  [&](const store::ResultRow& row) {
                    const EntityId id(row.integer(0));
                    if (!wanted.contains(id) || std::ranges::binary_search(update_.save.destroyed, id)) return;
                    update_.report.refusals.add("the content gives a new entity the ID of a saved one",
                                                label_of(id, UserId(row.integer(1))), "choose another ID");
                  });
  }

  // Until an entry's new entities are saved, the store remembers it with a count that leaves them out, or not at all.
  // So after a crash they are due again.
  void remember() {
    std::unordered_set<std::uint64_t> present;
    for_each_present([&](const Entry& entry, std::uint32_t due) {
      present.insert(entry.key);
      if (due == 0 && is_stored(entry)) return;
      const EntityId key(entry.key);
      if (due > 0 || !is_saved_) update_.additions.push_back({key, encode(entry)});
      const bool is_all_new = due > 0 && due == entry.count && find_before(entry.key) == nullptr;
      if (!is_saved_ || is_all_new) return;
      Entry so_far = entry;
      so_far.count -= due;
      update_.save.content.push_back({key, encode(so_far)});
    });
    for (const Entry& entry : before_) {
      if (!present.contains(entry.key)) update_.save.forgotten.emplace_back(entry.key);
    }
  }

  Database& database_;
  const dedicated::StoreOptions& options_;
  const Schema& schema_;
  State* content_;
  bool is_saved_ =
      database_.integer("SELECT 1 FROM tandem_zones WHERE name = ?1 AND saves > 0", {options_.zone}).has_value();
  bool adopts_ = false;
  Update update_;
  std::vector<Entry> before_ = read_entries(database_, "zone = ?1", options_.zone);  ///< In order of key.
  Migration migration_{schema_, before_, options_.drop, content_ != nullptr, update_.report};
  std::optional<ContentUpdate> content_update_;
  std::vector<Entry> described_;  ///< The entries for the schema.
  std::unordered_set<std::uint64_t> renamed_;
  std::unordered_set<EntityId> damaged_;
  /// Keys start at random and far above any entity's ID, so that no two starts or zones give the same.
  std::uint64_t next_key_ =
      (std::uint64_t{1} << 62) + (std::uint64_t{std::random_device()()} << 29) + std::random_device()();
};

}  // namespace

Update plan_update(Database& database, const dedicated::StoreOptions& options, Schema schema,
                   dedicated::Content* content, Purpose purpose) {
  if (content == nullptr) return Planner(database, options, schema, nullptr).plan(purpose);
  if (content->state().created)
    throw store::Failure(ErrorCode::invalid_state, "the content was created already; leave that to the store");
  if (schema.find(origin_name) == nullptr)
    store::value_of(schema.add(origin_name, {Kind::uint64}, {.audience = Audience::server}));
  return Planner(database, options, schema, &content->state()).plan(purpose);
}

}  // namespace tandem::content
