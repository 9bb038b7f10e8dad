#pragma once

#include "replication/server/per_client_indexes.hpp"
#include "replication/server/relevant_set.hpp"
#include "replication/server/view_update.hpp"

namespace tandem::replication {

/// Where a network index comes from: the pages of the active entities, whose encodings all non-owners share, or the
/// pages of one client.
enum class IndexSpace : std::uint8_t { per_client, shared };
inline constexpr std::array index_spaces{IndexSpace::per_client, IndexSpace::shared};

/// Clients see one run of page numbers, in which per-client and shared pages alternate.
constexpr std::uint32_t wire_page(IndexSpace space, std::size_t page) {
  return static_cast<std::uint32_t>(2 * page + (space == IndexSpace::shared ? 0 : 1));
}

/// What one client should have, against what it has. A join, a spawn, a despawn, a change of view or of audience and
/// a resume are all the same thing here: an entity takes a network index and keeps it until the client is up to date.
///
/// An entity that the client sees is in exactly one of four states:
/// - It has a shared index, if it is active, the client is a plain non-owner, and the view is large enough to share.
/// - It has a per-client index.
/// - It is waiting for one, as part of a first view or of a mass spawn.
/// - It is at rest and the client is up to date.
class ReplicationState {
 public:
  explicit ReplicationState(const SnapshotHistory& history) : history_(&history) {}

  /// Follows the newest tick.
  void update(const ViewUpdate& view);
  /// Drops pages that have emptied. Nothing in flight may name them.
  void trim();

  const SnapshotHistory& history() const { return *history_; }
  AudienceMask audience_mask(std::uint32_t slot) const { return relevant_[slot].audience_mask; }
  std::size_t size() const {
    return (relevant_.is_global() ? history_->entity_count() : relevant_.size()) - relevant_.hidden();
  }
  /// Says that the entity will be looked up soon.
  void warm(std::uint32_t slot) const { relevant_.warm(slot); }
  bool is_global() const { return relevant_.is_global(); }
  /// The entities that its RelevantSet lists.
  std::size_t listed() const { return relevant_.size(); }
  template <class Visit>
  void for_each_listed(Visit visit) const {
    relevant_.for_each(visit);
  }
  /// See ViewUpdate. While the view is paused, nothing may be sent but what the client owns.
  bool is_partial() const { return is_partial_; }
  bool is_paused() const { return paused_at_ != 0; }
  /// The next visible slot, going round, or `none`.
  std::uint32_t next_visible();
  bool has_started() const { return has_started_; }
  /// Makes a first view of all that the client lacks now, and of all that it has yet to remove.
  void await_view();
  bool has_first_view() const {
    return !is_first_view_ && waiting_.empty() && !per_client_.baselines().lacks_first_view() &&
           !shared_page_baselines_.lacks_first_view();
  }
  /// Whether it is sure to have every entity in view and no other, whatever their values.
  bool holds_exactly_its_view() const;
  bool settled() const {
    return waiting_.empty() && per_client_.baselines().settled() && shared_page_baselines_.settled();
  }

  BaselineTable& baselines(IndexSpace space) {
    return space == IndexSpace::per_client ? per_client_.baselines() : shared_page_baselines_;
  }
  const BaselineTable& baselines(IndexSpace space) const {
    return space == IndexSpace::per_client ? per_client_.baselines() : shared_page_baselines_;
  }
  const MaskLog& changes(IndexSpace space) const {
    return space == IndexSpace::per_client ? per_client_.changes() : history_->changes();
  }
  const PerClientIndexes& per_client() const { return per_client_; }
  /// The indexes that there is something to send about.
  IndexMask due(IndexSpace space, std::size_t page) const {
    return space == IndexSpace::per_client ? per_client_.baselines().page(page).due & ~per_client_.page(page).pinned
                                           : shared_page_baselines_.page(page).due;
  }

  /// The indexes whose entities were destroyed while in view.
  IndexMask destroyed(IndexSpace space, std::size_t page) const {
    return space == IndexSpace::per_client ? per_client_.page(page).destroyed : history_->page(page).dead;
  }

  struct NetIndex {
    IndexSpace space;
    std::uint32_t number;
  };
  /// `number` is `none` if the entity has no index.
  NetIndex index_of(std::uint32_t slot) const;
  /// The same, but one that is waiting for an index is given one.
  NetIndex ensure_index(std::uint32_t slot);
  /// The indexes of the entities that were destroyed, and may not have been removed yet.
  std::vector<std::pair<Life, NetIndex>> removed_entities() const;
  /// Only within a tick.
  RecordSource source(NetIndex net_index) const;
  Tick changed_at(NetIndex net_index) const;
  /// The newest tick as of which the client is sure to have the entity; 0 if it may lack it.
  Tick known_at(NetIndex net_index) const {
    IndexMask indexes = bit_of(net_index.number);
    return baselines(net_index.space).take_group(page_of(net_index.number), indexes).second;
  }

  /// A view that is not global may move to the shared pages if it holds 1/`sparsest` of all active entities.
  bool could_share(std::uint16_t sparsest) const {
    return !is_sharing() && is_dense(per_client_.taken(), sparsest) && has_first_view();
  }
  /// Moves it there if so. It moves back once it holds less than half of that share.
  void share(std::uint16_t sparsest);

  /// This tick's changes to the shared pages of which the view holds only a part. Few other clients need those bytes.
  std::size_t changes_in_partial_pages() const;

  /// Each removal is kept until it is acknowledged, so such a client must not be told of more entities.
  bool is_behind_on_removals() const { return per_client_.pending_removals() > 16'384; }

  bool has_waiting() const { return !waiting_.empty(); }
  bool is_waiting(std::uint32_t slot) const { return waiting_.contains(slot); }
  /// Gives up to `most` waiting entities indexes in one per-client page, and returns the page and those.
  std::pair<std::size_t, IndexMask> index_waiting(std::size_t most);

  /// Keeps an entity under one per-client index while it is sent in fragments, and gives that index.
  std::uint32_t pin(NetIndex net_index);
  void unpin(std::uint32_t number) { per_client_.unpin(number); }

 private:
  bool is_consistent() const;
  bool shares(AudienceMask audience_mask) const { return is_sharing() && audience_mask == audience::non_owner; }
  bool is_sharing() const { return relevant_.is_global() || sparsest_ != 0; }
  template <class Visit>
  void for_listed(const ViewUpdate& view, const std::vector<std::uint32_t>& actives, IndexMask ActivePage::*mask,
                  Visit visit);

  void index_activated(const ViewUpdate& view);
  void replace(const ViewUpdate& view);
  void become_global();
  void stop_being_global();
  void review_sharing(const ViewUpdate& view);
  void leave_shared_pages();
  bool is_dense(std::size_t indexes, unsigned sparsest) const;
  void see(std::uint32_t slot, AudienceMask audience_mask);
  void resend_edited(const ViewUpdate& view);
  void remove_destroyed(const ViewUpdate& view);
  void follow_deactivated();
  void compact();

  AckState withdraw(std::uint32_t slot);
  void place(std::uint32_t slot, AudienceMask audience_mask, AckState ack);
  std::uint32_t move_to_per_client(std::uint32_t active, bool stays_active);

  const SnapshotHistory* history_;
  bool has_started_ = false;
  bool is_first_view_ = false;  // What enters the view belongs to it, until the view is whole.
  bool is_partial_ = false;
  Tick paused_at_ = 0;
  std::vector<std::uint32_t> evaluated_in_pause_;  // In the last tick, so these slots were not hidden unnoticed.
  std::uint16_t sparsest_ = 0;                     // While a view that is not global shares pages.
  BaselineTable shared_page_baselines_;
  NumberSet waiting_;  // Slots of a global view that the client has not been told of.
  RelevantSet relevant_;
  PerClientIndexes per_client_;
  std::size_t cursor_ = 0;
};

}  // namespace tandem::replication
