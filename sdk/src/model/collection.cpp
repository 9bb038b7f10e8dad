#include <tandem/collection.hpp>

#include <algorithm>
#include <atomic>
#include <variant>

#include "base/keyed_hash.hpp"
#include "model/edits.hpp"

namespace tandem {
namespace {

// A map keeps the plain hash, so that its order is the same in every run, unless its keys were chosen to collide.
void rehash_if_crowded(Collection::Entries& map, const Property& key) {
  constexpr std::size_t most_in_bucket = 16;
  if (map.size() <= most_in_bucket || map.bucket_size(map.bucket(key)) <= most_in_bucket) return;
  map = Collection::Entries(map.begin(), map.end(), map.size(), Property::Hash{KeyedHash::random_key()});
}

}  // namespace

struct Collection::Data {
  std::variant<Entries, Elements> items;
  std::size_t bytes = 0;
};

std::size_t Collection::byte_size() const { return data_ ? data_->bytes : 0; }

const Collection::Elements& Collection::elements() const {
  if (data_ && kind_ == Kind::list) return std::get<Elements>(data_->items);
  static const Elements none;
  return none;
}

const Collection::Entries& Collection::entries() const {
  if (data_ && kind_ != Kind::list) return std::get<Entries>(data_->items);
  static const Entries none;
  return none;
}

const Property* Collection::find(const Edit& edit) const {
  if (kind_ == Kind::list) return edit.index < size() ? &elements()[edit.index] : nullptr;
  const auto entry = entries().find(edit.key);
  return entry != entries().end() ? &entry->second : nullptr;
}

Collection::Data& Collection::unshared() {
  if (!data_) {
    data_ = std::make_shared<Data>();
    if (kind_ == Kind::list) data_->items.emplace<Elements>();
  } else if (data_.use_count() > 1) {
    data_ = std::make_shared<Data>(*data_);
  }
  std::atomic_thread_fence(std::memory_order_acquire);  // Another thread may just have let go of a copy.
  return *data_;
}

bool Collection::apply(const Edit& edit) {
  if (!detail::in_bounds(*this, edit)) return false;
  const std::size_t bytes = detail::byte_size_after(*this, edit);
  Data& data = unshared();
  data.bytes = bytes;
  if (auto* map = std::get_if<Entries>(&data.items)) {
    if (edit.op == Edit::Op::erase) {
      map->erase(edit.key);
    } else if (map->insert_or_assign(edit.key, edit.value).second) {
      rehash_if_crowded(*map, edit.key);
    }
    return true;
  }
  auto& list = std::get<Elements>(data.items);
  const auto place = list.begin() + static_cast<std::ptrdiff_t>(edit.index);
  if (edit.op == Edit::Op::insert) {
    list.insert(place, edit.value);
  } else if (edit.op == Edit::Op::assign) {
    *place = edit.value;
  } else {
    list.erase(place);
  }
  return true;
}

bool Collection::operator==(const Collection& other) const {
  if (kind_ != other.kind_ || size() != other.size()) return false;
  // std::unordered_map's own == assumes that both use the same hash function, which these may not.
  const auto other_has = [&](const auto& entry) {
    const auto found = other.entries().find(entry.first);
    return found != other.entries().end() && found->second == entry.second;
  };
  return data_ == other.data_ || (elements() == other.elements() && std::ranges::all_of(entries(), other_has));
}

}  // namespace tandem
