#include <algorithm>
#include <map>

#include <tandem/prediction.hpp>

#include "motion/exact_values.hpp"
#include "motion/input_queue.hpp"
#include "motion/server_step.hpp"
#include "motion/timing.hpp"

namespace tandem::detail {

class RawInputs::Impl {
 public:
  using AfterStep = std::function<void(Entity&, std::string_view, Moment)>;

  Impl(Server& server, RawControls controls, const InputsOptions& options)
      : controls_(std::move(controls)),
        server_(server.handle()),
        rules_{motion::InputFormat(controls_.layout), controls_.when_missing.value_or(WhenMissing::wait),
               static_cast<Tick>(server.tick_rate()), std::max<Tick>(ticks_in(options.max_buffer), 1),
               ticks_in(options.max_catch_up),        ticks_in(options.max_repeat)},
        step_(server, controls_.simulation),
        received_(server.messages().on(controls_.command, std::bind_front(&Impl::receive, this))),
        asked_(server.messages().on(
            motion::ExactValues::command_of(controls_),
            [this](const Request& request, const List<EntityId>& ids) { return exact_values(request, ids); })) {}

  Status give(Entity& entity, ClientId client) {
    const bool is_guest = entity.owner() != client && has_other_driver(entity);
    const InputProgress& progress = is_guest ? controls_.of_guest : controls_.of_owner;
    const Batch batch(entity.manager());
    const Group all(progress.applied, progress.margin, progress.ahead);
    if (Status set = entity.set(all, entity.get(progress.applied), 0, false); !set) return set;
    forget(entity, is_guest ? controls_.of_owner : controls_.of_guest);
    is_guest ? entity.set(controls_.guest, client.value()) : entity.remove(controls_.guest);
    if (!is_guest) entity.set_owner(client);
    if (server_) share(entity, queue_of(entity)->held());
    return {};
  }

  Status take(Entity& entity) const {
    if (Status removed = entity.remove(controls_.guest); !removed) return removed;
    forget(entity, controls_.of_owner);
    forget(entity, controls_.of_guest);
    for (const PropertyId field : controls_.last_input) entity.remove(field);
    return {};
  }

  // Callbacks may do anything to the entity, so it is looked up for each input.
  void apply(const AfterStep& after_step) {
    if (!server_) return;
    for (auto& [id, queue] : queues_) {
      if (steered(id) == nullptr) continue;
      queue.begin(server_->current_tick() + 1, is_paused());
      while (Entity* entity = steered(id)) {
        const std::optional<motion::InputQueue::Due> due = queue.take();
        step(*entity, queue, due);
        if (!due) break;
        if (after_step && !is_paused() && steered(id) != nullptr)
          after_step(*entity, due->input.bytes, due->input.seen);
      }
    }
    std::erase_if(queues_, [&](const auto& entry) { return steered(entry.first) == nullptr; });
  }

 private:
  Tick ticks_in(std::chrono::duration<double> duration) const {
    return static_cast<Tick>(std::lround(motion::seconds_in(duration) * server_->tick_rate()));
  }

  // Inputs that were under way when the pause began are used up, with no effect.
  bool is_paused() const { return server_->time_scale() == 0; }

  /// Whether its owner is here, and steers it with other controls.
  bool has_other_driver(const Entity& entity) const {
    bool found = false;
    entity.for_each_value([&](const PropertyInfo& info, const void*) {
      found |= motion::is_progress(info) && info.name.ends_with(".applied") &&
               info.options.audience == Audience::owner && info.id != controls_.of_owner.applied;
    });
    return found && server_ && server_->stats().client(entity.owner());
  }

  static void forget(Entity& entity, const InputProgress& progress) {
    for (const PropertyId id : std::initializer_list<PropertyId>{progress.applied, progress.margin, progress.ahead})
      entity.remove(id);
  }

  /// Null unless it was given. A new player, or a count that began again, starts with an empty queue.
  motion::InputQueue* queue_of(const Entity& entity) {
    const Key<std::uint64_t> applied = controls_.progress_of(entity).applied;
    if (!entity.has(applied)) return nullptr;
    const ClientId player = controls_.player_of(entity);
    const auto found = queues_.find(entity.id());
    if (found != queues_.end() && found->second.player() == player && found->second.applied() == entity.get(applied))
      return &found->second;
    const motion::InputQueue fresh(rules_, player, entity.get(applied), server_->current_tick());
    return &queues_.insert_or_assign(entity.id(), fresh).first->second;
  }

  Entity* steered(EntityId id) {
    Entity* entity = server_->entities().find(id);
    return entity != nullptr && queue_of(*entity) != nullptr ? entity : nullptr;
  }

  // As on a client, no callback runs in the middle of a step.
  void step(Entity& entity, const motion::InputQueue& queue, const std::optional<motion::InputQueue::Due>& due) {
    const Batch batch(server_->entities());
    const InputProgress& progress = controls_.progress_of(entity);
    entity.set(progress.applied, queue.applied());
    entity.set(progress.margin, queue.margin());
    entity.set(progress.ahead, queue.is_ahead());
    if (!due) return;
    share(entity, queue.held());
    if (!is_paused()) step_.run(controls_, entity, due->input.bytes, due->number);
  }

  void share(Entity& entity, std::string_view input) const {
    for (std::size_t i = 0; i < controls_.last_input.size(); ++i) {
      const Property value = take_field(input, rules_.format.fields()[i].kind);
      const void* old = entity.find_value(controls_.last_input[i]);
      if (old == nullptr || !value.equals(old)) entity.set(controls_.last_input[i], value);
    }
  }

  Status check_sender(const Request& request) const {
    if (request.target != nullptr && controls_.player_of(*request.target) == request.sender) return {};
    return Error{ErrorCode::refused, "inputs are for an entity that Inputs::give() has given to their sender"};
  }

  Status receive(const Request& request, const Row& body) {
    if (Status allowed = check_sender(request); !allowed) return allowed;
    motion::InputQueue* queue = queue_of(*request.target);
    if (queue != nullptr && body.size() == 1 && body[0].value.kind() == Kind::bytes &&
        queue->receive(body[0].value.stored<std::string>(), server_->current_tick()))
      return {};
    return Error{ErrorCode::malformed, "the inputs are not of this server's Controls, or follow one that it lacks"};
  }

  // Only of what the sender could predict, and is sent anyway.
  Result<Bytes> exact_values(const Request& request, const List<EntityId>& ids) {
    if (const Status allowed = check_sender(request); !allowed) return allowed.error();
    if (ids.size() > motion::ExactValues::most_entities) return Error{ErrorCode::limit_exceeded, "too many entities"};
    motion::ExactValues exact{request.target->get(controls_.progress_of(*request.target).applied)};
    for (const EntityId id : ids) {
      const Entity* entity = server_->entities().find(id);
      if (entity == nullptr || (entity != request.target && !step_.simulated.includes(*entity))) continue;
      entity->for_each_value([&](const PropertyInfo& info, const void*) {
        if (info.options.precision > 0 && server_->interest().sees(request.sender, id, info.id))
          exact.add(*entity, info);
      });
    }
    return exact.write();
  }

  const RawControls controls_;
  Handle<Server> server_;
  const motion::InputQueue::Rules rules_;
  motion::ServerStep step_;
  std::map<EntityId, motion::InputQueue> queues_;
  ScopedSubscription received_, asked_;
};

RawInputs::RawInputs(Server& server, const RawControls& controls, const InputsOptions& options)
    : impl_(std::make_unique<Impl>(server, controls, options)) {}
RawInputs::RawInputs(RawInputs&&) noexcept = default;
RawInputs& RawInputs::operator=(RawInputs&&) noexcept = default;
RawInputs::~RawInputs() = default;

Status RawInputs::give(Entity& entity, ClientId client) { return impl_->give(entity, client); }
Status RawInputs::take(Entity& entity) { return impl_->take(entity); }

void RawInputs::apply(const std::function<void(Entity&, std::string_view, Moment)>& after_step) {
  impl_->apply(after_step);
}

}  // namespace tandem::detail
