#include "motion/client_step.hpp"

#include "model/access.hpp"

namespace tandem::motion {

ClientStep::ClientStep(Client& client, const detail::RawControls& controls, EntityId steered, PredictedSet& set)
    : Step(client.entities()),
      effects(static_cast<InputNumber>(client.tick_rate() / 10 + 1)),
      client_(client.handle()),
      controls_(controls),
      steered_(steered),
      set_(set),
      tagger_(client.entities().schema()) {
  if (!controls.simulation) return;
  engine_ = controls.simulation->make_engine();
  for (const detail::RawControls& each : controls.simulation->controls) formats_.emplace_back(each.layout);
}

void ClientStep::start(const Time& time, Mode mode) {
  begin(time.tick, time.seconds);
  step_ = time.step;
  mode_ = mode;
  has_listed_ = false;
}

void ClientStep::finish() {
  for (const EntityId id : doomed()) {
    if (PredictedEntity* entity = set_.find(id); entity != nullptr && mode_ != Mode::preview)
      set_.destroy_copy(*entity);
  }
  for (const EntityId id : throwaways_) set_.copies.destroy(id);
  throwaways_.clear();
}

void ClientStep::run_own(const Time& time, std::string_view input, Mode mode) {
  Entity* entity = set_.find(steered_)->copy;
  if (entity == nullptr) return;
  start(time, mode);
  tagger_.begin_input(time.step);
  controls_.step(*entity, input, *this);
  finish();
}

void ClientStep::run_guessed(const Time& time, std::size_t which, Entity& entity) {
  const detail::RawControls& controls = controls_.simulation->controls[which];
  guess_ = formats_[which].defaults();
  for (std::size_t i = 0; i < controls.last_input.size(); ++i) {
    const InputFormat::Field& field = formats_[which].fields()[i];
    if (const void* value = entity.find_value(controls.last_input[i]))
      std::memcpy(&guess_[field.offset], value, field.size);
  }
  const Entity* replica = client_->entities().find(entity.id());
  const bool has_own_prediction = replica != nullptr && controls.player_of(*replica) == client_->id();
  start(time, set_.leads && !has_own_prediction ? Mode::guessed : Mode::silent);
  tagger_.begin_tick(time.tick);
  controls.step(entity, guess_, *this);
  finish();
}

void ClientStep::run_controls(const Time& time, std::string_view input) {
  if (!controls_.simulation) return run_own(time, input, Mode::own);
  for (std::size_t which = 0; which < formats_.size(); ++which) {
    const detail::RawControls& controls = controls_.simulation->controls[which];
    const bool are_own = controls.layout_property == controls_.layout_property;
    const PropertyId first_field = controls.last_input.empty() ? PropertyId() : controls.last_input.front();
    for (auto& [id, entity] : set_) {
      if (are_own && id == steered_) {
        run_own(time, input, Mode::own);
      } else if (entity.copy != nullptr && entity.copy->has(first_field)) {
        run_guessed(time, which, *entity.copy);
      }
    }
  }
}

void ClientStep::run_simulation(const Time& time) {
  if (!engine_) return;
  if (std::exchange(set_.needs_restore, false)) {
    start({time.step - 1, time.tick - 1, time.seconds}, Mode::preview);
    engine_->restore(*this);
  }
  start(time, set_.leads ? Mode::own : Mode::silent);
  tagger_.begin_tick(time.tick);
  engine_->step(*this);
  finish();
}

void ClientStep::preview(const Time& time, std::string_view input) { run_own(time, input, Mode::preview); }

bool ClientStep::has_earlier_prediction() const {
  if (!controls_.simulation) return false;
  for (const detail::RawControls& controls : controls_.simulation->controls) {
    if (controls.layout_property == controls_.layout_property) break;
    const auto is_steered = [&](const Entity& entity) { return controls.player_of(entity) == client_->id(); };
    if (std::any_of(client_->entities().begin(), client_->entities().end(), is_steered)) return true;
  }
  return false;
}

std::span<Entity* const> ClientStep::entities() {
  if (!std::exchange(has_listed_, true)) {
    entities_.clear();
    for (auto& [id, entity] : set_) {
      if (entity.copy != nullptr && entity.is_simulated) entities_.push_back(entity.copy);
    }
  }
  return entities_;
}

const Entity* ClientStep::find(EntityId id) {
  const PredictedEntity* predicted = set_.find(id);
  return predicted != nullptr ? predicted->copy : client_->entities().find(id);
}

// What another player spawns is not guessed at: it would be a phantom whenever they let go of the trigger.
Entity& ClientStep::spawn(std::string_view type, Entity& source) {
  const Result<const TypeInfo*> found = set_.copies.schema().find_or_add_type(type);
  const TypeInfo& info = found ? **found : set_.copies.schema().type(0);
  const std::uint32_t tag = tagger_.next(source);
  if (mode_ != Mode::own) {
    throwaways_.push_back(detail::Access::take_local_id(client_->entities()));
    return detail::Access::create_copy(set_.copies, throwaways_.back(), info, info.defaults);
  }
  PredictedEntity* entity = set_.find_by_tag(tag);
  if (entity == nullptr) entity = &set_.add_spawn(detail::Access::take_local_id(client_->entities()), info, tag);
  entity->origin = {tag, source.id(), source.get(keys().count), step_};
  entity->type = &info;
  set_.create_copy(*entity, info.defaults);
  entity->copy->set(keys().tag, tag);
  entity->is_simulated = controls_.simulation && controls_.simulation->includes(*entity->copy);
  return *entity->copy;
}

bool ClientStep::once(std::string_view effect, const Entity& entity) {
  return mode_ < Mode::silent && effects.play(effect, keys().identity_of(entity), step_);
}

void ClientStep::prepare_parent(EntityId parent) {
  const Entity* original = set_.find(parent) == nullptr ? client_->entities().find(parent) : nullptr;
  if (original != nullptr) set_.parents.add(*original);
}

}  // namespace tandem::motion
