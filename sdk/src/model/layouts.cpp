#include "model/layouts.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <ranges>

#include "model/attachments.hpp"
#include "model/value_block.hpp"

namespace tandem::detail {
namespace {

constexpr std::size_t bytes_before_first_sweep = std::size_t{256} << 10;
constexpr std::size_t always_allowed_cells = 256;

std::size_t bytes_of_layout(const Layout& layout) {
  return sizeof layout + layout.cells.size() * sizeof(Cell) + layout.columns.size() * sizeof(Column);
}

/// Widest alignment first, so that there is no padding between values.
void place_values(Layout& layout) {
  std::uint32_t offset = 0;
  const auto place = [&](std::uint32_t alignment, auto belongs) {
    for (Column& column : layout.columns) {
      if (!belongs(fixed_size(column.kind))) continue;
      column.offset = (offset + alignment - 1) & ~(alignment - 1);
      offset = column.offset + static_cast<std::uint32_t>(stored_size(column.kind));
    }
  };
  place(8, [](std::size_t size) { return size != 0 && size % 8 == 0; });
  place(4, [](std::size_t size) { return size % 8 == 4; });
  place(1, [](std::size_t size) { return size == 1; });
  layout.fixed_bytes = offset = (offset + 7) & ~7U;
  place(8, [](std::size_t size) { return size == 0; });  // On 32 bits, a string may have 12 bytes.
  layout.total_bytes = (offset + 7) & ~7U;
}

/// The smallest table in which the fewest properties collide.
std::size_t choose_cell_count(const std::vector<std::uint32_t>& indices) {
  const std::size_t smallest = std::bit_ceil(indices.size());
  std::size_t best = smallest;
  std::size_t most_placed = 0;
  for (std::size_t count = smallest; count <= std::max(always_allowed_cells, smallest * 4); count *= 2) {
    std::vector<bool> taken(count);
    for (const std::uint32_t index : indices) taken[index & (count - 1)] = true;
    const auto placed = static_cast<std::size_t>(std::count(taken.begin(), taken.end(), true));
    if (placed > most_placed) {
      best = count;
      most_placed = placed;
    }
    if (placed == indices.size()) break;
  }
  return best;
}

}  // namespace

const Column* Layout::find(PropertyId id) const {
  const auto column = std::ranges::lower_bound(columns, id.index, {}, &Column::index);
  return column != columns.end() && column->info->id == id ? &*column : nullptr;
}

Layouts::~Layouts() {
  for (const auto& [hash, layout] : all_) layout->world = nullptr;
}

Layout& Layouts::of(const Family& family, std::span<const PropertyValue> values) {
  indices_.clear();
  for (const PropertyValue& value : values) indices_.push_back(value.id.index);
  std::ranges::sort(indices_);
  indices_.erase(std::unique(indices_.begin(), indices_.end()), indices_.end());
  return of_indices(family);
}

Layout& Layouts::toggled(const Layout& from, std::span<const PropertyValue> values) {
  toggled_.clear();
  for (const PropertyValue& value : values) toggled_.push_back(value.id.index);
  std::ranges::sort(toggled_);
  indices_.clear();
  std::ranges::set_symmetric_difference(std::views::transform(from.columns, &Column::index), toggled_,
                                        std::back_inserter(indices_));
  return of_indices(from.family);
}

Layout& Layouts::of_indices(const Family& family) {
  const std::string_view bytes(reinterpret_cast<const char*>(indices_.data()), indices_.size() * sizeof(std::uint32_t));
  const std::size_t hash = hash_(bytes) + family.type->index;
  for (auto [entry, end] = all_.equal_range(hash); entry != end; ++entry) {
    Layout& layout = *entry->second;
    if (layout.family == family && std::ranges::equal(layout.columns, indices_, {}, &Column::index)) return layout;
  }
  if (bytes_ > 2 * bytes_after_sweep_ + bytes_before_first_sweep) sweep();
  Layout& layout = *all_.emplace(hash, build(family))->second;
  bytes_ += bytes_of_layout(layout);
  return layout;
}

std::shared_ptr<Layout> Layouts::build(const Family& family) {
  auto layout = std::make_shared<Layout>(schema_);
  layout->world = &world_;
  layout->serial = ++serials_;
  layout->family = family;
  layout->columns.reserve(indices_.size());
  for (const std::uint32_t index : indices_) {
    const PropertyInfo& info = schema_.property(index);
    layout->columns.push_back({&info, index, 0, info.kind});
  }
  place_values(*layout);
  layout->cells.resize(choose_cell_count(indices_));
  layout->cell_mask = static_cast<std::uint32_t>(layout->cells.size() - 1);
  for (const Column& column : layout->columns) fill_cell(*layout, column);
  return layout;
}

void Layouts::fill_cell(Layout& layout, const Column& column) const {
  Cell& cell = layout.cells[column.index & layout.cell_mask];
  const std::uint32_t stamp = stamp_of(column.info->id);
  if (cell.read_stamp != no_stamp && cell.read_stamp != stamp) return;
  const std::uint32_t number = std::min(layout.number_of(column), first_wide_column);
  const bool quiet =
      number < first_wide_column && !observed(layout, column.index) && !is_parent(schema_, column.info->id);
  cell = {stamp, quiet && !layout.family.replica ? stamp : no_stamp, column.offset, static_cast<std::uint8_t>(number),
          quiet};
}

void Layouts::set_observed(PropertyId property, bool observed) {
  if (property.index >= observed_.size()) observed_.resize(property.index + 1);
  if (observed_[property.index] == observed) return;
  observed_[property.index] = observed;
  for (const auto& [hash, layout] : all_) {
    if (const Column* column = layout->find(property)) fill_cell(*layout, *column);
  }
}

void Layouts::sweep() {
  std::erase_if(all_,
                [](const auto& entry) { return entry.second->entity_count == 0 && entry.second.use_count() == 1; });
  bytes_ = 0;
  for (const auto& [hash, layout] : all_) bytes_ += bytes_of_layout(*layout);
  bytes_after_sweep_ = bytes_;
}

}  // namespace tandem::detail
