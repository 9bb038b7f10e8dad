#include <deque>
#include <map>

#include <tandem/prediction.hpp>
#include <tandem/server.hpp>

#include "motion/input_sequence.hpp"
#include "motion/timing.hpp"

namespace tandem::detail {

class RawInputs::Impl {
 public:
  using AfterStep = std::function<void(Entity&, std::string_view, Moment)>;

  Impl(Server& server, RawControls given, const InputsOptions& options)
      : controls(std::move(given)),
        server_(server.handle()),
        buffer_(std::max<std::size_t>(ticks_in(options.max_buffer), 1)),
        catch_up_(ticks_in(options.max_catch_up)),
        handler_(server.messages().on(controls.command, std::bind_front(&Impl::receive, this))) {}

  void apply(const AfterStep& after_step) {
    if (!server_) return;
    for (auto& [id, queue] : queues_) {
      for (std::size_t due = allow(queue); due > 0 && !queue.waiting.empty(); --due) {
        Entity* entity = steered(id, queue);
        if (entity == nullptr) break;
        const motion::TickInput input = std::move(queue.waiting.front());
        queue.waiting.pop_front();
        step(*entity, input.bytes, queue.waiting.size() >= buffer_ + due);
        if (after_step && !is_paused() && steered(id, queue) != nullptr) after_step(*entity, input.bytes, input.seen);
      }
    }
    std::erase_if(queues_, [&](const auto& entry) { return steered(entry.first, entry.second) == nullptr; });
  }

  /// The queue itself stays until apply() ends, since that may be the caller.
  void drop_inputs(EntityId id) {
    if (const auto found = queues_.find(id); found != queues_.end()) found->second.sender = {};
  }

  const RawControls controls;

 private:
  struct Queue {
    ClientId sender;
    Tick credited_tick = 0;  ///< The last tick that was added to `credit`.
    std::size_t credit = 0;  ///< Ticks that have passed with no input applied.
    std::size_t fewest_waiting = 0;
    std::deque<motion::TickInput> waiting;
  };

  std::size_t ticks_in(std::chrono::duration<double> duration) const {
    return static_cast<std::size_t>(std::lround(motion::seconds_in(duration) * server_->tick_rate()));
  }

  // Inputs that were under way when the pause began are used up, with no effect.
  bool is_paused() const { return server_->time_scale() == 0; }

  // As on a client, no callback runs in the middle of a step.
  void step(Entity& entity, std::string_view input, bool is_ahead) {
    const Batch batch(server_->entities());
    entity.set(controls.ahead, is_ahead);
    entity.set(controls.applied, entity.get(controls.applied) + 1);
    if (!is_paused()) controls.step(entity, input, server_->tick_seconds());
  }

  Entity* steered(EntityId id, const Queue& queue) {
    Entity* entity = server_->entities().find(id);
    const bool obeys = entity != nullptr && queue.sender && entity->owner() == queue.sender;
    return obeys && entity->has(controls.applied) ? entity : nullptr;
  }

  // Only the next input in sequence is accepted. A client resends each until it is acknowledged, so none is skipped.
  Status receive(const Request& request, const Row& body) {
    if (request.target == nullptr || !request.target->has(controls.applied))
      return Error{ErrorCode::refused, "inputs are for an entity that Inputs::give() has given"};
    motion::InputSequence sequence = motion::InputSequence::read(body, controls.input_bytes);
    if (sequence.inputs.empty()) return Error{ErrorCode::malformed, "the inputs are not of this server's Controls"};
    Queue& queue = queues_[request.target->id()];
    if (queue.sender != request.sender) queue = {request.sender, server_->current_tick()};
    const std::uint64_t applied = request.target->get(controls.applied);
    const std::size_t most_waiting = buffer_ + catch_up_ + server_->tick_rate();
    for (motion::TickInput& input : sequence.inputs) {
      if (sequence.first++ == applied + queue.waiting.size() + 1 && queue.waiting.size() < most_waiting)
        queue.waiting.push_back(std::move(input));
    }
    return {};
  }

  // How many inputs to apply now: normally one a tick. So each late input leaves the queue one longer, and it grows
  // into a jitter buffer. Inputs beyond `buffer_` are caught up on, as far as there is credit.
  std::size_t allow(Queue& queue) const {
    const Tick tick = server_->current_tick() + 1;
    if (queue.credited_tick == tick) return 0;
    queue.credit =
        std::min<std::size_t>(queue.credit + (tick - std::exchange(queue.credited_tick, tick)), catch_up_ + 1);
    const std::size_t waiting = queue.waiting.size();
    std::size_t due = std::max(waiting, buffer_ + 1) - buffer_;

    // If the queue has not run low for seconds, it only adds latency, so shorten it by one.
    constexpr Tick seconds_to_shrink = 4;
    queue.fewest_waiting = std::min(queue.fewest_waiting, waiting);
    if (tick % (seconds_to_shrink * server_->tick_rate()) == 0 && std::exchange(queue.fewest_waiting, waiting) > 1)
      ++due;

    due = std::min({due, waiting, queue.credit});
    queue.credit -= due;
    return due;
  }

  Handle<Server> server_;
  std::size_t buffer_, catch_up_;  // In ticks.
  std::map<EntityId, Queue> queues_;
  ScopedSubscription handler_;
};

RawInputs::RawInputs(Server& server, const RawControls& controls, const InputsOptions& options)
    : impl_(std::make_unique<Impl>(server, controls, options)) {}
RawInputs::RawInputs(RawInputs&&) noexcept = default;
RawInputs& RawInputs::operator=(RawInputs&&) noexcept = default;
RawInputs::~RawInputs() = default;

Status RawInputs::give(Entity& entity, ClientId client) {
  const RawControls& controls = impl_->controls;
  if (Status set = entity.set(Group(controls.applied, controls.ahead), entity.get(controls.applied), false); !set)
    return set;
  return entity.set_owner(client);
}

Status RawInputs::take(Entity& entity) {
  impl_->drop_inputs(entity.id());
  if (Status removed = entity.remove(impl_->controls.applied); !removed) return removed;
  return entity.remove(impl_->controls.ahead);
}

void RawInputs::apply(const std::function<void(Entity&, std::string_view, Moment)>& after_step) {
  impl_->apply(after_step);
}

}  // namespace tandem::detail
