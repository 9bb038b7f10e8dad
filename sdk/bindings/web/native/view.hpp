#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include <tandem/entity.hpp>
#include <tandem/message.hpp>
#include <tandem/subscription.hpp>

#include "values.hpp"

namespace tandem::web {

/// One way to see the entities: the mirror, an interpolation, a prediction or a step. JavaScript holds only IDs, and
/// each call finds its entity anew, so no pointer can dangle. Calls about an entity that is gone give an Error.
class View {
 public:
  explicit View(const Schema& schema) : schema_(schema) {}
  virtual ~View() = default;

  /// Of this type, if it is a string.
  Js ids(const Js& type) const;
  bool exists(std::uint64_t id) const { return find_or_lent(id) != nullptr; }
  Js type(std::uint64_t id) const;
  Js owner(std::uint64_t id) const;
  Js is_a(std::uint64_t id, const std::string& type) const;
  Js has(std::uint64_t id, std::uint64_t key) const;
  Js get(std::uint64_t id, std::uint64_t key) const;
  Js set(std::uint64_t id, std::uint64_t key, const Js& value);
  Js properties(std::uint64_t id) const;
  void cancel(int subscription) { subscriptions_.erase(subscription); }

 protected:
  virtual std::vector<const Entity*> all() const = 0;
  virtual const Entity* find(EntityId id) const = 0;
  virtual Entity* find_writable(EntityId /*id*/) { return nullptr; }
  /// The entity's own value, or the default.
  virtual Property read(const Entity& entity, const PropertyInfo& info) const;

  /// Gives the number that cancel() takes.
  int keep(Subscription subscription);
  /// Calls `callback(id, arguments...)`. Meanwhile the entity can be read, even if it has been destroyed.
  template <class... Arguments>
  void lend(const Entity& entity, const Js& callback, Arguments... arguments) {
    const Entity* outer = std::exchange(lent_, &entity);
    callback(entity.id().value(), arguments...);
    lent_ = outer;
  }
  /// Has `callback(body, subject)` hear of an event from the source: a client's messages, or an interpolation.
  template <class Source>
  Js listen(Source& source, const std::string& name, const Js& body, const Js& callback) {
    const Result<Shape> shape = Shape::parse(body);
    if (!shape) return to_js(shape.error());
    return Js(keep(source.on(Event<>{name}, [shape = *shape, callback](const Row& row, EntityId subject) {
      const Result<Js> values = from_row(row, shape);
      callback(values ? *values : to_js(values.error()), subject.value());
    })));
  }

  const Schema& schema() const { return schema_; }

 private:
  Schema schema_;
  const Entity* find_or_lent(std::uint64_t id) const;
  template <class Read>
  Js with(std::uint64_t id, Read read) const;

  const Entity* lent_ = nullptr;
  std::unordered_map<int, ScopedSubscription> subscriptions_;
  int last_subscription_ = 0;
};

}  // namespace tandem::web
