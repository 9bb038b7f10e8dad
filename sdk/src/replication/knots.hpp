#pragma once

#include <map>
#include <span>

#include "replication/arrears.hpp"

namespace tandem::replication {

/// The linked changes that one client has yet to acknowledge. Links that share an entity form one knot, since that
/// entity's state holds both changes.
class Knots {
 public:
  using Bundle = std::vector<Viewer::Seat>;

  bool empty() const { return knots_.empty(); }
  void tie(std::span<const Life> entities, Tick tick);
  /// Forgets what has arrived, and gives the seats that may only be sent together, the oldest knot first.
  std::vector<Bundle> bundles(Viewer& viewer);

 private:
  struct Member {
    Tick first, last;  // Of its links that the client may lack.
    std::uint64_t knot;
  };

  void tie_successors(Viewer& viewer, Arrears& arrears);

  std::map<Life, Member> members_;
  std::map<std::uint64_t, std::vector<Life>> knots_;
  std::uint64_t last_knot_ = 0;
};

}  // namespace tandem::replication
