#pragma once

#include <deque>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <unordered_map>
#include <utility>

#include <tandem/property.hpp>

namespace tandem {

/// A change to one element of a list or map.
struct Edit {
  enum class Op : std::uint8_t { insert, assign, erase };
  Op op = Op::insert;     ///< On a map, insert and assign both do whichever applies.
  std::size_t index = 0;  ///< In a list.
  Property key;           ///< In a map.
  Property value;         ///< Empty for erase.
};

/// An untyped list or map. Copies share their elements until one of them changes.
class Collection {
 public:
  using Elements = std::deque<Property>;
  using Entries = std::unordered_map<Property, Property, Property::Hash>;

  /// `kind` is list or map.
  explicit Collection(Kind kind = Kind::list) : kind_(kind) {}

  Kind kind() const { return kind_; }
  std::size_t size() const { return kind_ == Kind::list ? elements().size() : entries().size(); }
  std::size_t byte_size() const;
  /// A list's elements; none for a map.
  const Elements& elements() const;
  /// A map's entries, in no particular order; none for a list.
  const Entries& entries() const;
  /// The element at the edit's index or key, or null.
  const Property* find(const Edit& edit) const;

  /// False if the index is out of range. Erasing a key that is absent does nothing.
  bool apply(const Edit& edit);
  void push_back(Property value) { apply({Edit::Op::insert, size(), {}, std::move(value)}); }
  void set(Property key, Property value) { apply({Edit::Op::assign, 0, std::move(key), std::move(value)}); }

  bool operator==(const Collection& other) const;

 private:
  struct Data;
  Data& unshared();

  std::shared_ptr<Data> data_;
  Kind kind_;
};

namespace detail {

/// Reads the elements of a Collection as C++ values.
template <class Position, class T, auto read>
class ElementIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using reference = T;
  using pointer = void;

  ElementIterator() = default;
  explicit ElementIterator(Position position) : position_(position) {}
  T operator*() const { return read(*position_); }
  ElementIterator& operator++() {
    ++position_;
    return *this;
  }
  ElementIterator operator++(int) { return ElementIterator(position_++); }
  bool operator==(const ElementIterator&) const = default;

 private:
  Position position_;
};

template <class T>
T read_element(const Property& element) {
  return from_stored<T>(element.data());
}

template <class K, class V>
std::pair<K, V> read_entry(const Collection::Entries::value_type& entry) {
  return {read_element<K>(entry.first), read_element<V>(entry.second)};
}

}  // namespace detail

/// A list as a value. One taken from an entity is a snapshot that costs nothing until the entity's list is edited.
template <class T>
class List {
 public:
  using iterator = detail::ElementIterator<Collection::Elements::const_iterator, T, &detail::read_element<T>>;

  List() = default;
  List(std::initializer_list<T> values) {
    for (const T& value : values) push_back(value);
  }
  List(const std::vector<T>& values) {
    for (const T& value : values) push_back(value);
  }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return size() == 0; }
  /// `index` must be less than size().
  T operator[](std::size_t index) const { return detail::read_element<T>(items_.elements()[index]); }
  iterator begin() const { return iterator(items_.elements().begin()); }
  iterator end() const { return iterator(items_.elements().end()); }
  void push_back(const T& value) { items_.push_back(value); }
  bool operator==(const List&) const = default;

 private:
  friend struct ValueTraits<List>;
  Collection items_{Kind::list};
};

/// A map as a value; see List. The order of its entries differs from one machine to the next.
template <class K, class V>
class Map {
 public:
  using iterator =
      detail::ElementIterator<Collection::Entries::const_iterator, std::pair<K, V>, &detail::read_entry<K, V>>;

  Map() = default;
  Map(std::initializer_list<std::pair<K, V>> entries) {
    for (const auto& [key, value] : entries) set(key, value);
  }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return size() == 0; }
  bool contains(const K& key) const { return items_.entries().contains(key); }
  std::optional<V> find(const K& key) const {
    const Property* value = items_.find({.key = key});
    return value != nullptr ? std::optional<V>(detail::read_element<V>(*value)) : std::nullopt;
  }
  iterator begin() const { return iterator(items_.entries().begin()); }
  iterator end() const { return iterator(items_.entries().end()); }
  void set(const K& key, const V& value) { items_.set(key, value); }
  bool operator==(const Map&) const = default;

 private:
  friend struct ValueTraits<Map>;
  Collection items_{Kind::map};
};

template <class T>
struct ValueTraits<List<T>> {
  using Stored = Collection;
  static constexpr ValueType type{.kind = Kind::list,
                                  .element = ValueTraits<T>::type.kind,
                                  .bits = ValueTraits<T>::type.bits,
                                  .check = ValueTraits<T>::type.check};
  static_assert(!is_collection(type.element), "collections do not nest; use a struct as the element");
  static const Collection& store(const List<T>& list) { return list.items_; }
  static List<T> load(const Collection& stored) {
    List<T> list;
    list.items_ = stored;
    return list;
  }
};

template <class K, class V>
struct ValueTraits<Map<K, V>> {
  using Stored = Collection;
  static constexpr ValueType type{Kind::map,
                                  ValueTraits<V>::type.kind,
                                  ValueTraits<K>::type.kind,
                                  ValueTraits<V>::type.bits,
                                  ValueTraits<K>::type.bits,
                                  ValueTraits<V>::type.check};
  static_assert(!is_collection(type.element), "collections do not nest; use a struct as the element");
  static const Collection& store(const Map<K, V>& map) { return map.items_; }
  static Map<K, V> load(const Collection& stored) {
    Map<K, V> map;
    map.items_ = stored;
    return map;
  }
};

}  // namespace tandem
