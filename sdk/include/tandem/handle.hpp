#pragma once

#include <memory>

namespace tandem {

/// Finds a Server or a Client wherever it has been moved. Keep one in place of a reference, in anything that attaches
/// to a server or a client and lasts longer than a call.
template <class T>
class Handle {
 public:
  Handle() = default;
  explicit Handle(std::shared_ptr<T* const> place) : place_(std::move(place)) {}

  /// Null once it has been destroyed, or assigned over.
  T* get() const { return place_ ? *place_ : nullptr; }
  explicit operator bool() const { return get() != nullptr; }
  T& operator*() const { return *get(); }
  T* operator->() const { return get(); }

 private:
  std::shared_ptr<T* const> place_;
};

}  // namespace tandem
