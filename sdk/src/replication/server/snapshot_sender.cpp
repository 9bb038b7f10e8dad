#include "replication/server/snapshot_sender.hpp"

#include "wire/record.hpp"

namespace tandem::replication {

std::size_t SnapshotSender::Estimate::end_tick() {
  if (count == 0) return 0;
  bytes_each += (static_cast<float>(std::exchange(bytes, 0)) / static_cast<float>(count) - bytes_each) / 2;
  return std::exchange(count, 0);
}

SnapshotSender::Backlog SnapshotSender::count_backlog() const {
  Backlog backlog;
  for (const IndexSpace space : index_spaces) {
    for (const BaselineTable::Page& masks : state_.baselines(space).all_pages()) {
      backlog.deltas += count_of(masks.due & masks.bound);
      if ((masks.due & ~masks.bound) == 0) continue;
      backlog.absent += count_of(masks.due & masks.absent);
      backlog.records += count_of(masks.due & ~masks.bound & ~masks.absent);
    }
  }
  return backlog;
}

void SnapshotSender::send(const Params& params) {
  const std::uint64_t deferred = updates_deferred_;
  has_listed_in_flight_ = false;
  in_flight_.confirm_tentative();
  if (rates_.is_following()) repeat_records();
  groups_.empty() ? send_singly(params) : send_with_groups(params);
  was_short_of_room_ = updates_deferred_ != deferred;
}

// A loss is noticed only after a round trip, which is too late for a client that interpolates. So a record that no
// later change may replace, such as a removal, goes into two snapshots.
void SnapshotSender::repeat_records() {
  repeated_.swap(to_repeat_);
  to_repeat_.clear();
  if (was_short_of_room_) return;
  for (const InFlight::Page& page : repeated_) {
    BaselineTable& baselines = state_.baselines(page.space);
    if (page.number < baselines.pages())
      baselines.lost(page.number, page.indexes & baselines.page(page.number).members);
  }
}

void SnapshotSender::note_records(const InFlight::Page& page) {
  constexpr std::size_t most_pages = 16;
  constexpr std::size_t most_of_a_page = 8;  // More are a burst, which is not worth doubling.
  note_sent(page);
  if (!rates_.is_following() || to_repeat_.size() == most_pages || count_of(page.indexes) > most_of_a_page) return;
  IndexMask fresh = page.indexes;
  for (const InFlight::Page& last : repeated_) {
    if (last.space == page.space && last.number == page.number) fresh &= ~last.indexes;
  }
  if (fresh != 0) to_repeat_.push_back({page.space, page.number, fresh, 0, page.is_tentative});
}

void SnapshotSender::send_singly(const Params& params) {
  const Backlog backlog = count_backlog();
  const bool has_bulk = state_.has_waiting() || !transfers_.empty();
  const std::ptrdiff_t allowance = params.writer.allowance();
  wants_more_spawns_ = false;
  if (state_.is_paused() && allowance > 0) {
    send_only_owned(params, backlog);
    updates_sent_ += delta_.end_tick() + record_.end_tick() + spawn_.end_tick();
    return;
  }
  if (allowance <= 0) {
    const std::size_t owned = params.had_room ? send_owned(params) : 0;
    updates_deferred_ += backlog.deltas + backlog.records - owned;
    updates_sent_ += delta_.end_tick() + record_.end_tick();
    return;
  }
  overdraft_ = -std::max<std::ptrdiff_t>(allowance / 4, wire::max_item_size / 2);
  send_changes(params, backlog, backlog.absent != 0 || has_bulk ? allowance - allowance / 4 : allowance);
  // An empty packet tells the client that its moving entities have stopped. It would take silence for loss, and
  // extrapolate them.
  if (std::exchange(were_moving_, backlog.deltas > 1) && backlog.deltas == 0) params.writer.add({}, 0);
  updates_sent_ += delta_.end_tick() + record_.end_tick();
  if (backlog.absent == 0 && !has_bulk && transfers_.empty()) return;

  spawns_left_ = params.unshared_spawn_quota;
  if (backlog.absent != 0) send_departures(params, has_bulk ? params.writer.allowance() / 4 : 0);
  if (backlog.absent != 0) send_absent(params, has_bulk ? params.writer.allowance() / 4 : 0);
  if (!transfers_.empty()) send_fragments(params, state_.has_waiting() ? params.writer.allowance() / 2 : 0);
  if (state_.has_waiting() && !state_.is_behind_on_removals()) send_waiting(params);
  wants_more_spawns_ = spawns_left_ == 0;
  updates_sent_ += spawn_.end_tick();
}

void SnapshotSender::send_only_owned(const Params& params, const Backlog& backlog) {
  const auto fits = static_cast<std::size_t>(static_cast<float>(params.writer.allowance()) / record_.bytes_each) + 1;
  updates_deferred_ += backlog.deltas + backlog.records - params.scheduler.choose_owned(state_, params.client, fits);
  for (const IndexSpace space : index_spaces) {
    for (std::size_t page = 0, pages = state_.baselines(space).pages(); page < pages; ++page) {
      if (const IndexMask indexes = params.scheduler.chosen(space, page)) send_page(params, space, page, indexes);
    }
  }
}

void SnapshotSender::send_changes(const Params& params, const Backlog& backlog, std::ptrdiff_t room) {
  if (params.client.is_thinned && (rates_.schedule.number_at(now()) + params.client.number) % 2 == 0)
    return send_only_owned(params, backlog);
  const float wanted = delta_.bytes_for(backlog.deltas) + record_.bytes_for(backlog.records);
  const std::size_t changes = backlog.deltas + backlog.records;
  const bool chooses =
      wanted + spawn_.bytes_for(backlog.absent) > static_cast<float>(room) || params.scheduler.has_intervals();
  if (chooses) {
    const float share = std::min(1.0F, static_cast<float>(room) / std::max(wanted, 1.0F));
    const auto fits = static_cast<std::size_t>(static_cast<float>(changes) * share);
    const std::size_t most = share < 1 ? std::max<std::size_t>(fits, params.in_debt ? 0 : 1) : SIZE_MAX;
    updates_deferred_ += params.scheduler.choose(state_, params.client, rates_, most, turns_);
  }
  std::size_t cut_off = 0;
  for (const IndexSpace space : index_spaces) {
    const BaselineTable& baselines = state_.baselines(space);
    for (std::size_t page = 0, pages = baselines.pages(); page < pages; ++page) {
      const IndexMask indexes =
          chooses ? params.scheduler.chosen(space, page) : state_.due(space, page) & ~baselines.page(page).absent;
      if (indexes == 0) continue;
      if (params.writer.allowance() > overdraft_) {
        send_page(params, space, page, indexes);
      } else {
        cut_off += count_of(indexes);
      }
    }
  }
  if (cut_off != 0) updates_deferred_ += cut_off - std::min(cut_off, send_owned(params));
}

// Neither reliable data nor a wrong guess at what fits may cost a client its own entity.
std::size_t SnapshotSender::send_owned(const Params& params) {
  const std::size_t count = params.scheduler.choose_owned(state_, params.client, 1);
  for (const IndexSpace space : index_spaces) {
    for (std::size_t page = 0, pages = state_.baselines(space).pages(); page < pages; ++page) {
      const IndexMask indexes = params.scheduler.chosen(space, page) & ~state_.baselines(space).page(page).absent;
      if (indexes != 0) send_page(params, space, page, indexes);
    }
  }
  return count;
}

void SnapshotSender::send_page(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes) {
  const BaselineTable& baselines = state_.baselines(space);
  if (const IndexMask bound = indexes & baselines.page(page).bound) {
    indexes &= ~bound;
    send_deltas(params, space, page, bound);
  }
  if (indexes != 0) indexes = send_tentative(params, space, page, indexes);
  while (indexes != 0) {
    const auto [group, since] = baselines.take_group(page, indexes);
    send_records(params, {space, page, group, since});
  }
}

void SnapshotSender::send_deltas(const Params& params, IndexSpace space, std::size_t page, IndexMask indexes) {
  BaselineTable& baselines = state_.baselines(space);
  std::array<BaselineGroup, page_size> groups;  // NOLINT(*-member-init): filled up to `count`
  // After a loss, a long chunk that clients share rather takes an older baseline, which others will have asked for too.
  const bool is_worth_sharing =
      params.encoder.serves_many() && space == IndexSpace::shared && count_of(indexes) >= wire::long_chunk;
  const unsigned age = is_worth_sharing ? baselines.age_of_usual_baseline(page, indexes, age_) : age_;
  const std::size_t count = baselines.choose_baselines(page, indexes, age, groups.data());
  const std::string_view chunk = params.encoder.deltas(state_, space, page, {groups.data(), count}, params.book);
  if (chunk.size() > wire::max_item_size) {
    const std::size_t parts = chunk.size() / (wire::max_item_size / 3) + 1;
    const std::size_t each = std::max<std::size_t>(count_of(indexes) / parts, 1);
    for (IndexMask part = 0; indexes != 0; indexes &= ~part)
      send_deltas(params, space, page, part = lowest(indexes, each));
    return;
  }
  params.writer.add(chunk, 1);
  note_sent({.space = space,
             .number = static_cast<std::uint32_t>(page),
             .indexes = indexes,
             .tuples = indexes,
             .reference = baselines.wants_reference(page) ? indexes : 0});
  baselines.reference_sent(page);
  delta_.add(count_of(indexes), chunk.size());
}

// A tentative request builds on the item `base`. Gives those of its indexes whose records were too large.
IndexMask SnapshotSender::send_records(const Params& params, const RecordEncoder::Request& request,
                                       std::uint64_t base) {
  const Records& records = params.encoder.records().encode(state_, request, &kept_spawns_);
  const auto page = static_cast<std::uint32_t>(request.page);
  const bool are_absent = (request.indexes & state_.baselines(request.space).page(page).absent) != 0;
  IndexMask sent = 0;
  std::size_t start = 0;
  for (auto next = records.items.begin(); next != records.items.end() && params.writer.allowance() > overdraft_;) {
    const std::size_t room = next->end - start <= params.writer.room() ? params.writer.room() : wire::max_item_size;
    Records::Item part{};
    for (; next != records.items.end() && next->end <= start + room; ++next)
      part = {next->end, part.indexes | next->indexes, part.kept | next->kept};
    params.writer.add(std::string_view(records.bytes).substr(start, part.end - start), 1);
    kept_spawns_.sent(part.kept, in_flight_.next());
    note_records({.space = request.space,
                  .number = page,
                  .indexes = part.indexes,
                  .tuples = part.indexes & records.with_tuples,
                  .is_tentative = request.is_tentative,
                  .base = base});
    sent |= part.indexes;
    start = part.end;
  }
  (are_absent ? spawn_ : record_).add(count_of(sent), start);
  if (!are_absent) updates_deferred_ += count_of(request.indexes & ~records.oversized & ~sent);

  if (records.oversized == 0 || request.is_tentative) return records.oversized;
  for_each_index(page, records.oversized, [&](std::uint32_t number) {
    transfers_.add({state_.pin({request.space, number})});
  });
  in_flight_.strip(state_);
  return 0;
}

// The view's turn has paid for what left it, so these do not wait behind spawns for the quota.
void SnapshotSender::send_departures(const Params& params, std::ptrdiff_t reserve) {
  const PerClientIndexes& indexes = state_.per_client();
  for (std::size_t page = 0; page < indexes.pages() && params.writer.allowance() > reserve; ++page) {
    const IndexMask leaving = indexes.page(page).leaving & state_.due(IndexSpace::per_client, page);
    if (leaving != 0) send_page(params, IndexSpace::per_client, page, leaving);
  }
}

// Goes round the pages, so that an entity whose spawn is still in flight does not keep the turn by changing.
void SnapshotSender::send_absent(const Params& params, std::ptrdiff_t reserve) {
  const std::size_t per_client_pages = state_.baselines(IndexSpace::per_client).pages();
  const std::size_t indexes_in_all = (per_client_pages + state_.baselines(IndexSpace::shared).pages()) * page_size;
  const std::size_t end = absent_cursor_ + indexes_in_all;
  std::size_t cursor = absent_cursor_;
  if (state_.is_partial()) params.scheduler.choose_owned(state_, params.client, SIZE_MAX);
  while (cursor < end && params.writer.allowance() > reserve) {
    const std::size_t index = cursor % indexes_in_all / page_size;
    const IndexSpace space = index < per_client_pages ? IndexSpace::per_client : IndexSpace::shared;
    const std::size_t page = space == IndexSpace::per_client ? index : index - per_client_pages;
    IndexMask ahead =
        state_.due(space, page) & state_.baselines(space).page(page).absent & ~IndexMask{0} << cursor % page_size;
    if (ahead != 0 && state_.is_behind_on_removals()) ahead &= ~state_.baselines(space).unheard_of(page);
    // A young entity costs a record in each tick of a round trip. While others wait to enter, only the client's own do.
    if (ahead != 0 && state_.is_partial())
      ahead &= ~records_in_flight(space, page) | params.scheduler.chosen(space, page);
    auto fits =
        static_cast<std::size_t>(static_cast<float>(params.writer.allowance() - reserve) / spawn_.bytes_each) + 1;
    if (space == IndexSpace::per_client && ahead != 0) {
      if (spawns_left_ == 0) break;
      fits = std::min(fits, spawns_left_);
    }
    const IndexMask indexes = lowest(ahead, fits);
    if (indexes != 0) send_page(params, space, page, indexes);
    if (space == IndexSpace::per_client) spawns_left_ -= count_of(indexes);
    cursor += (indexes == ahead ? page_size : wire::width_of(indexes)) - cursor % page_size;
  }
  absent_cursor_ = cursor < end ? cursor % indexes_in_all : 0;
}

void SnapshotSender::send_waiting(const Params& params) {
  while (state_.has_waiting() && params.writer.allowance() > 0 && spawns_left_ > 0) {
    const auto fits = static_cast<std::size_t>(static_cast<float>(params.writer.allowance()) / spawn_.bytes_each) + 1;
    const auto [page, indexes] = state_.index_waiting(std::min(fits, spawns_left_));
    spawns_left_ -= count_of(indexes);
    send_records(params, {IndexSpace::per_client, page, indexes});
  }
}

void SnapshotSender::send_fragments(const Params& params, std::ptrdiff_t reserve) {
  constexpr std::size_t least_fragment = 160;
  updates_sent_ += transfers_.start(state_, params.encoder, now());
  while (params.writer.allowance() > reserve) {
    const std::size_t room = params.writer.room() >= least_fragment
                                 ? std::min(params.writer.room(), wire::max_item_size)
                                 : wire::max_item_size;
    const auto fragment = transfers_.next_fragment(
        std::clamp<std::size_t>(params.writer.allowance() - reserve, least_fragment, room), now());
    if (!fragment) return;
    params.writer.add(fragment->item, 1);
    in_flight_.add(InFlight::Fragment{fragment->transfer, fragment->segment});
  }
}

void SnapshotSender::note_sent(InFlight::Page page) {
  page.tick = now();
  state_.baselines(page.space).sent(page.number, page.indexes);
  rates_.sent(now());
  in_flight_.add(page);
}

void SnapshotSender::delivered(const wire::SentItems& sent_items, bool took_tentative) {
  acknowledged_ = std::max(acknowledged_, sent_items.tick);
  if (sent_items.first == sent_items.end) return;
  rates_.delivered(sent_items.tick);
  age_ = static_cast<unsigned>(std::min<Tick>(now() - sent_items.tick + 1, history_ticks));
  kept_spawns_.delivered(sent_items);
  in_flight_.close(
      sent_items,
      [&](InFlight::Page& page) {
        if (page.is_tentative && !took_tentative) return state_.baselines(page.space).lost(page.number, page.indexes);
        page.is_stored = true;
        acknowledge(page, sent_items.tick);
      },
      [&](const InFlight::Fragment& fragment) { acknowledge(fragment); });
}

void SnapshotSender::acknowledge(const InFlight::Page& page, Tick tick) {
  BaselineTable& baselines = state_.baselines(page.space);
  baselines.delivered(page.number, page.indexes, page.tuples, tick, state_.changes(page.space));
  if (page.reference != 0) baselines.reference_delivered(page.number, {tick, page.reference});
  if (baselines.remembers(tick)) return;
  for_each_index(page.number, page.indexes, [&](std::uint32_t number) {
    if (state_.changed_at({page.space, number}) <= tick) {
      baselines.still_current(page.number, bit_of(number));
    } else {
      baselines.lost(page.number, bit_of(number));
    }
  });
}

void SnapshotSender::acknowledge(const InFlight::Fragment& fragment) {
  const auto finished = transfers_.delivered(fragment.transfer, fragment.segment);
  if (!finished) return;
  for (const auto& [life, net_index, has_moved] : finished->members) {
    if (net_index != none) state_.unpin(net_index);
    if (!has_moved) acknowledge({IndexSpace::per_client, page_of(net_index), bit_of(net_index), 0}, finished->tick);
  }
}

void SnapshotSender::lost(const wire::SentItems& sent_items) {
  in_flight_.close(
      sent_items, [&](const InFlight::Page& page) { state_.baselines(page.space).lost(page.number, page.indexes); },
      [&](const InFlight::Fragment& fragment) { transfers_.lost(fragment.transfer, fragment.segment); });
}

void SnapshotSender::reconcile() {
  if (!transfers_.empty()) transfers_.follow(state_);
  in_flight_.strip(state_);
  state_.trim();
}

void SnapshotSender::forget_everything() {
  in_flight_.void_all();
  kept_spawns_ = {};
  transfers_.cancel_all();
}

}  // namespace tandem::replication
