#pragma once

// Brings saved entities from the content of the last start to the present one.

#include "content/adoption.hpp"
#include "content/merge.hpp"

namespace tandem::content {

class ContentUpdate {
 public:
  /// `before` is what the store remembers, under the present names. Each item that continues an entry gets its key.
  /// With `reset`, the content wins over all that play has done.
  ContentUpdate(const Schema& schema, State& content, const std::vector<Entry>& before, bool reset, Report& report);

  /// For a store that remembers no content. Call it before apply().
  void take(Adoption adoption);
  /// Takes the entities in order of ID. False if this one is to be deleted.
  bool apply(Saved& saved);
  /// The values that the content gives the entity itself.
  const Row& stated_for(const Saved& saved);
  /// Once each entity has been applied, or none needs to be: sets what is due of each item.
  void finish();

 private:
  /// An entry of the last start, an item of this one, or both.
  struct Link {
    const Entry* base = nullptr;
    Item* item = nullptr;
    std::uint32_t entities = 0;  ///< How many of its entities have been seen.
  };

  /// Pairs the present entries with those of the last start.
  void link_to(const std::vector<const Entry*>& bases);
  Link* link_of(const Saved& saved);
  bool follow(Link& link, Saved& saved);
  void follow_files(const Link& link, Saved& saved);
  void reset_one(const Entry& entry, Saved& saved);
  void adopt_one(const Entry& entry, Saved& saved);
  void merge_into(Saved& saved, const Description& before, const Description& now, bool removes);
  Row all_values(const Entry& entry, Row own) const;
  std::uint32_t due_of(const Link& link);

  const Schema& schema_;
  State& content_;
  bool reset_;
  Report& report_;
  std::unordered_map<std::string, Row> old_defaults_, new_defaults_;  ///< By type.
  std::vector<std::string> were_transient_;                           ///< Properties that no save has held.
  std::vector<Link> links_;  ///< Those of the items, in their order, and then those of removed entries.
  std::unordered_map<std::uint64_t, Link*> by_key_;
  std::unordered_map<EntityId, Link*> by_id_;
  std::optional<Adoption> adoption_;
  std::mt19937 random_;
};

/// Such as `entity 100 named "Marta"` or `a spawn`, for the log.
std::string label_of(const Entry& entry);

}  // namespace tandem::content
