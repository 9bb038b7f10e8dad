#pragma once

#include <map>
#include <memory>

#include <tandem/entity.hpp>

#include "replication/history.hpp"
#include "replication/mirror/dictionary.hpp"
#include "replication/seats.hpp"
#include "wire/record.hpp"

namespace tandem::replication {

/// What the mirror keeps for each replica, by slot.
struct Replica {
  Tick as_of = 0;  ///< The server tick of its state.
  Tick born = 0;
  std::size_t bytes = 0;  ///< About the memory that it takes.
  std::uint32_t seat = none;
};

/// The client's side of seats: which entity sits where, and its recent rows.
class Seating {
 public:
  Seating(const Dictionary& dictionary, std::vector<Replica>& replicas)
      : dictionary_(dictionary), replicas_(replicas) {}

  Tick newest() const { return history_.newest(); }
  /// False if the tick is too old to be of use.
  bool admit(Tick tick);
  /// How long that will take, counted like the moving of list elements.
  std::int64_t work_to_admit(Tick tick) const;
  /// About the memory that it takes. A row is kept for each recent tick, and is described by its shape.
  std::size_t bytes() const {
    return pages_.size() * sizeof(Page) +
           history_.width() * (5 * history_ticks + sizeof(Shape::Field) + sizeof(wire::Column));
  }

  /// Stores the row of a record, seating the entity if need be. False if later news has overtaken it.
  bool bind(std::uint32_t number, Entity& entity, const wire::PropertySet& properties, std::span<const Word> row,
            Tick tick);
  void unbind(const Entity& entity);
  /// The dictionary has matched more properties.
  void follow_dictionary();

  /// Stores a chunk's rows, and shows those that are news in their entities. Gives its size; or nothing if it needs a
  /// row that is gone, which happens only to a late one.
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
    std::vector<wire::Column> columns;
    std::vector<Field> fields;  // Those that this client mirrors.
    std::size_t seats = 0;
  };
  using Shapes = std::map<wire::PropertySet, Shape>;
  struct Seat {
    Entity* entity = nullptr;
    Shapes::iterator shape;
    Tick bound_at = 0;
    Tick newest = 0;
    std::uint32_t received = 0;  // Bit n: the row of tick `newest - n` arrived, and is not just a copy.
    std::uint32_t row = 0;
  };
  struct Page {
    std::array<Seat, page_seats> seats;
    std::size_t taken = 0;
  };

  void unbind_idle(Tick now);
  void describe(const wire::PropertySet& properties, Shape& shape) const;
  Shapes::iterator shape_of(const wire::PropertySet& properties);
  void mark_received(Seat& seat, Tick tick);
  void copy_onwards(const Seat& seat, Tick tick);
  void list_news(std::span<Seat* const> seats, Tick tick);
  static void show(const Seat& seat, const Word* row);

  const Dictionary& dictionary_;
  std::vector<Replica>& replicas_;
  History history_{history_ticks};
  std::map<std::uint32_t, Page> pages_;
  Shapes shapes_;
};

}  // namespace tandem::replication
