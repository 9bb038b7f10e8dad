#include "endpoint/correspondence.hpp"

#include "base/recycle.hpp"

namespace tandem::endpoint {

using messaging::Purpose;

void Correspondence::write_reliable(replication::Viewer& viewer, Tick now, bool is_resyncing) {
  if (outgoing_.empty() && awaited_.empty()) return;
  replication::Arrears arrears(viewer);
  is_resyncing_ = is_resyncing;
  const auto stays = [](const auto& each) { return each->purpose != Purpose::redirect; };
  if (!std::ranges::all_of(outgoing_, stays)) {
    is_leaving_ = true;
    std::ranges::stable_partition(outgoing_, stays);  // The client reads nothing after it.
  }
  if (is_leaving_ || !is_resyncing) release(arrears);
  std::erase_if(outgoing_, [&](const auto& dispatch) {
    if (dispatch->for_viewers_of != replication::none && viewer.reach(dispatch->for_viewers_of) == 0) return true;
    if (dispatch->delivery == Delivery::reliable) write(*dispatch, viewer, arrears, now);
    return dispatch->delivery == Delivery::reliable;
  });
}

void Correspondence::write(const Dispatch& dispatch, replication::Viewer& viewer, replication::Arrears& arrears,
                           Tick now) {
  envelope_.purpose = dispatch.purpose;
  envelope_.entity = dispatch.subject.life;
  envelope_.tick = now;
  envelope_.awaited.clear();
  for (std::size_t i = 0; i < dispatch.named.size() && !is_leaving_; ++i) {
    const auto seat = arrears.behind_on(dispatch.named[i].life, now);
    if (!seat && !is_resyncing_) continue;
    // An update that is still on its way bears an earlier tick, and the letter would wait a round trip for its release.
    if (seat) viewer.ledger(seat->side).lost(replication::page_of(seat->number), replication::bit_of(seat->number));
    const wire::Life life = seat ? viewer.subject(*seat).life : dispatch.named[i].life;
    envelope_.awaited.push_back(life);
    if (awaited_.empty() || awaited_.back() != std::pair(now, life)) awaited_.emplace_back(now, life);
  }
  mailbox_.send(envelope_, dispatch.letter, stream_);
}

// The client cannot always tell that it has what a letter awaits: the entity may have gone before it ever arrived.
void Correspondence::release(replication::Arrears& arrears) {
  Tick released = 0;
  while (!awaited_.empty() && (is_leaving_ || !arrears.behind_on(awaited_.front().second, awaited_.front().first))) {
    const Tick tick = awaited_.front().first;
    awaited_.pop_front();
    if (awaited_.empty() || awaited_.front().first != tick) released = tick;
  }
  if (released != 0)
    release_mark_ = stream_.write(messaging::compose(messaging::Topic::release, [&](auto& out) { out(released); }));
}

void Correspondence::send_unreliable(wire::Outbox& outbox, std::ptrdiff_t reserve) {
  for (; unreliable_sent_ < outgoing_.size() && outbox.allowance() > reserve; ++unreliable_sent_) {
    const Dispatch& dispatch = *outgoing_[unreliable_sent_];
    mailbox_.send_once({.entity = dispatch.subject.life}, dispatch.letter, stream_, outbox);
  }
}

void Correspondence::end_tick() {
  recycle(outgoing_, 16);
  unreliable_sent_ = waiting_ = waiting_bytes_ = 0;
}

void Correspondence::skip_tick() {
  std::erase_if(outgoing_, [](const auto& dispatch) { return !dispatch->can_wait(); });
  for (; waiting_ < outgoing_.size(); ++waiting_)
    waiting_bytes_ += sizeof(Dispatch) + outgoing_[waiting_]->letter.size();
}

void Correspondence::receive(InputArchive& in, Delivery delivery) {
  messaging::Mail mail = mailbox_.open(in);
  const Purpose last_allowed = delivery == Delivery::reliable ? Purpose::ask : Purpose::tell;
  wire::require(mail.envelope.purpose <= last_allowed, "a client sent what only a server may");
  if (delivery == Delivery::reliable || commands_.size() < options_.commands_per_tick)
    commands_.push(std::move(mail), options_.max_queued_bytes);
}

std::optional<messaging::Mail> Correspondence::take_command(Tick now) {
  if (std::exchange(share_of_, now) != now) taken_ = 0;
  if (commands_.empty() || taken_ == options_.commands_per_tick) return {};
  ++taken_;
  return commands_.pop();
}

}  // namespace tandem::endpoint
