#pragma once

#include <cstdint>
#include <tuple>

namespace tandem {

/// Names one property of one schema. The default names none.
struct PropertyId {
  std::uint32_t index = 0;  ///< Dense, in order of declaration.
  std::uint32_t tag = 0;    ///< Random for each schema, so that a key of another is refused.

  explicit operator bool() const { return tag != 0; }
  friend bool operator==(PropertyId, PropertyId) = default;
};

/// A PropertyId whose type is known, which makes `get` and `set` fast and checked at compile time.
template <class T>
class Key : public PropertyId {
 public:
  Key() = default;

 private:
  friend class Schema;
  explicit Key(PropertyId id) : PropertyId(id) {}
};

/// Properties that are read, set and observed as one tuple: `Group place{x, y, zone};`.
template <class... Ts>
struct Group {
  explicit Group(Key<Ts>... members) : keys(members...) {}
  std::tuple<Key<Ts>...> keys;
};

}  // namespace tandem
