#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include <tandem/detail/layout.hpp>

#include "base/keyed_hash.hpp"

namespace tandem::detail {

/// One manager's layouts. A call that gives a layout may free others that no entity or ChangeSet uses.
class Layouts {
 public:
  Layouts(World& world, const Schema& schema) : world_(world), schema_(schema) {}
  Layouts(const Layouts&) = delete;
  Layouts& operator=(const Layouts&) = delete;
  ~Layouts();

  /// The layout for these values, which may come in any order and repeat.
  Layout& of(const Family& family, std::span<const PropertyValue> values);
  /// `from` with each property added if it lacks it, and removed if it has it. None may be named twice.
  Layout& toggled(const Layout& from, std::span<const PropertyValue> values);

  /// Writes to an observed property leave the inline path.
  void set_observed(PropertyId property, bool observed);
  bool observed(const Layout& layout, std::uint32_t property) const {
    return (property < observed_.size() && observed_[property]) ||
           (layout.family.subclass != nullptr && layout.family.subclass->observes);
  }

  std::size_t size() const { return all_.size(); }
  std::size_t bytes() const { return bytes_; }

 private:
  Layout& of_indices(const Family& family);
  std::shared_ptr<Layout> build(const Family& family);
  void fill_cell(Layout& layout, const Column& column) const;
  /// Frees the layouts that nothing uses.
  void sweep();

  World& world_;
  Schema schema_;
  std::unordered_multimap<std::size_t, std::shared_ptr<Layout>> all_;  ///< By hash of family and properties.
  std::vector<std::uint32_t> indices_;                                 ///< The properties being looked up, ascending.
  std::vector<std::uint32_t> toggled_;
  KeyedHash hash_;
  std::vector<bool> observed_;
  std::uint64_t serials_ = 0;
  std::size_t bytes_ = 0;
  std::size_t bytes_after_sweep_ = 0;
};

}  // namespace tandem::detail
