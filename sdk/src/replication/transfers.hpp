#pragma once

#include <map>
#include <optional>

#include "replication/encoder.hpp"
#include "wire/flow.hpp"

namespace tandem::replication {

/// One client's oversized records and bundles. Each is pinned at one tick and sent in pieces to completion.
class Transfers {
 public:
  bool empty() const { return count_ == 0; }

  using PinnedSeats = std::vector<std::uint32_t>;
  /// The entities in these own seats need one, together.
  void add(PinnedSeats seats);
  /// Drops the seat's transfer and unpins its seats. False if it has started.
  bool withdraw(std::uint32_t seat, Viewer& viewer);
  /// Starts those that there is room for, and gives how many.
  std::size_t start(Viewer& viewer, Encoder& encoder, Tick now);
  /// After each update of the viewer: drops those of which a seat is no longer pinned. A bundle that has started goes
  /// on, or entities that keep dying or leaving could keep it from ever arriving.
  void follow(Viewer& viewer);
  void cancel_all() {
    count_ = 0;
    state_.reset();
  }

  struct Sent {
    std::uint32_t transfer;
    wire::Segment segment;
    std::string_view item;  ///< It lasts until the next call.
  };
  /// The next piece, of about `most_bytes`. Transfers take turns, so a large one does not hold up a small one.
  std::optional<Sent> next_piece(std::size_t most_bytes, Tick now);

  struct Member {
    Life life;
    std::uint32_t seat;      ///< Pinned, or `none`.
    bool has_moved = false;  ///< To another seat, of which the transfer says nothing.
  };
  struct Finished {
    std::vector<Member> members;
    Tick tick;
  };
  std::optional<Finished> delivered(std::uint32_t transfer, wire::Segment segment);
  void lost(std::uint32_t transfer, wire::Segment segment);

 private:
  struct Transfer {
    std::vector<Member> members;
    Tick tick;
    std::shared_ptr<const std::string> record;
    wire::Outflow flow;
  };
  // Most clients never need it.
  struct State {
    std::vector<PinnedSeats> queued;
    std::map<std::uint32_t, Transfer> started;
    std::uint32_t turn = 0;
    std::string piece;
  };

  void recount();

  std::uint32_t count_ = 0;
  std::uint32_t next_number_ = 0;
  std::unique_ptr<State> state_;
};

}  // namespace tandem::replication
