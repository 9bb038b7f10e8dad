#pragma once

// Brings records from the schema of the last start to the present one.

#include <tandem/store.hpp>

#include "content/entry.hpp"
#include "content/report.hpp"
#include "store/record.hpp"

namespace tandem::content {

/// A saved entity on its way through an update.
struct Saved {
  EntityId id;
  UserId user;
  store::Record record;

  std::string label() const { return label_of(id, user); }
};

class Migration {
 public:
  /// `remembered` is what the store holds of the last start, which for format 1 is nothing. With `declares_types`, a
  /// type that the schema lacks counts as removed even then.
  Migration(const Schema& schema, const std::vector<Entry>& remembered, std::vector<std::string> drop,
            bool declares_types, Report& report);

  /// Renames, and converts each value that fits its property's type.
  void convert(Saved& saved);
  // These two report whatever would be lost.
  /// False if the entity is to be deleted.
  bool keeps_type(const Saved& saved);
  /// Takes out the values that are given up. Those that `stated` has, as the content gives them, take their place.
  void drop_values(Saved& saved, const Row& stated);

 private:
  bool keeps_value(const Saved& saved, const NamedValue& value);
  /// Refuses the start, unless the operator has given up what is saved under `name`. Then it gives true.
  bool lose(const Saved& saved, const std::string& name, const std::string& finding, const std::string& remedy);

  const Schema& schema_;
  std::vector<std::string> drop_;
  bool declares_types_;
  Report& report_;
  // Whether each was transient at the last start. With no memory of that start, both are empty.
  std::map<std::string, bool, std::less<>> properties_, types_;
  bool remembers_ = false;
};

}  // namespace tandem::content
