#pragma once

#include <map>
#include <memory>

#include <tandem/entity.hpp>

#include "replication/client/remote_schema.hpp"
#include "replication/network_index.hpp"
#include "replication/tuple_history.hpp"
#include "wire/chunk.hpp"
#include "wire/record.hpp"

namespace tandem::replication {

/// What the mirror keeps for each replica, by slot.
struct Replica {
  Tick as_of = 0;  ///< The server tick of its state.
  Tick born = 0;
  std::size_t bytes = 0;  ///< About the memory that it takes.
  std::uint32_t net_index = none;
};

/// The client's side of network indexes: the entity that each is bound to, and its recent tuples.
class IndexBindings {
 public:
  IndexBindings(const RemoteSchema& remote_schema, std::vector<Replica>& replicas)
      : remote_schema_(remote_schema), replicas_(replicas) {}

  Tick newest() const { return tuples_.newest(); }
  /// False if the tick is too old to be of use.
  bool admit(Tick tick);
  /// How long that will take, counted like the moving of list elements.
  std::int64_t work_to_admit(Tick tick) const;
  /// About the memory that it takes. A tuple is kept for each recent tick, and is described by its shape.
  std::size_t bytes() const {
    return pages_.size() * sizeof(Page) +
           tuples_.width() * (5 * history_ticks + sizeof(Shape::Field) + sizeof(wire::WordInfo));
  }

  /// Stores the tuple of a record, binding the index to the entity if need be. False if later news has overtaken it.
  bool bind(std::uint32_t number, Entity& entity, const wire::PropertySet& properties, std::span<const Word> tuple,
            Tick tick);
  void unbind(const Entity& entity);
  /// The remote schema has matched more properties.
  void follow_remote_schema();

  /// Stores a chunk's tuples, and writes those that are the newest into their entities. Gives its size; or nothing if
  /// it needs a tuple that is gone, which happens only to a late one.
  std::optional<std::size_t> read_chunk(std::string_view bytes, const wire::Codebook& book, Tick tick);

  /// The replica in the slot is now as of this tick.
  void stamp(std::uint32_t slot, Tick tick) {
    replicas_[slot].as_of = tick;
    if (updated != nullptr) updated->push_back(slot);
  }
  std::vector<std::uint32_t>* updated = nullptr;  ///< When set, it gets each slot that is stamped.

 private:
  struct Shape {
    struct Field {
      const wire::Format* format;
      PropertyId local;
      std::uint32_t first_word;
      Kind kind;
    };
    std::vector<wire::WordInfo> columns;
    std::vector<Field> fields;  // Those that this client mirrors.
    std::size_t bindings = 0;
  };
  using Shapes = std::map<wire::PropertySet, Shape>;
  struct Binding {
    Entity* entity = nullptr;
    Shapes::iterator shape;
    Tick bound_at = 0;
    Tick newest = 0;
    std::uint32_t received = 0;  // Bit n: the tuple of tick `newest - n` arrived, and is not just a copy.
    std::uint32_t tuple = 0;
  };
  struct Page {
    std::array<Binding, page_size> bindings;
    wire::References references;
    std::size_t taken = 0;
  };

  void unbind_idle(Tick now);
  void describe(const wire::PropertySet& properties, Shape& shape) const;
  Shapes::iterator shape_of(const wire::PropertySet& properties);
  void mark_received(Binding& binding, Tick tick);
  void copy_onwards(const Binding& binding, Tick tick);
  static void show(const Binding& binding, const Word* tuple);

  const RemoteSchema& remote_schema_;
  std::vector<Replica>& replicas_;
  TupleHistory tuples_{history_ticks};
  std::map<std::uint32_t, Page> pages_;
  Shapes shapes_;
  wire::ChunkReader chunks_;
};

}  // namespace tandem::replication
