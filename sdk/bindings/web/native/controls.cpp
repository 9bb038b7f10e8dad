#include "controls.hpp"

#include <emscripten/bind.h>

#include <algorithm>

#include <tandem/simulation.hpp>

namespace tandem::web {
namespace {

using detail::InputLayout;

Status describe_input(const Shape& shape, InputLayout& layout) {
  if (shape.is_object()) {
    layout.bytes += InputLayout::open;
    for (const Shape& field : shape.fields) {
      if (Status described = describe_input(field, layout); !described) return described;
    }
    layout.bytes += InputLayout::close;
    return {};
  }
  const Kind kind = shape.type.kind;
  if (!is_fixed(kind)) return Error{ErrorCode::wrong_type, "an input cannot hold " + name_of(shape.type)};
  layout.bytes += InputLayout::code_of(shape.type);
  layout.bytes.append(static_cast<const char*>(Property::zero(kind).data()), fixed_size(kind));
  layout.is_click.push_back(shape.is_click);
  return {};
}

Status pack_input(const Js& input, const Shape& shape, std::string& bytes) {
  if (!shape.is_object()) {
    const Result<Property> value = from_js(input, shape.type);
    if (!value) return Error{value.error().code, "the input's " + shape.name + ": " + value.error().message};
    bytes.append(static_cast<const char*>(value->data()), fixed_size(shape.type.kind));
  }
  for (const Shape& field : shape.fields) {
    const Js value = input.isUndefined() || input.isNull() ? input : input[field.name];
    if (Status packed = pack_input(value, field, bytes); !packed) return packed;
  }
  return {};
}

Js unpack_input(std::string_view& bytes, const Shape& shape) {
  if (!shape.is_object()) {
    DVec3 largest;
    detail::take_field(bytes, shape.type.kind, &largest);
    return to_js(Property::from_fixed(shape.type.kind, &largest));
  }
  Js input = Js::object();
  for (const Shape& field : shape.fields) input.set(field.name, unpack_input(bytes, field));
  return input;
}

Error outside_step() { return {ErrorCode::invalid_state, "a Step can be used only while its function runs"}; }

/// `when_missing` is the number of a WhenMissing, or undefined.
Js make_controls(Schema& schema, const std::string& name, const Js& input, const Js& step, const Js& when_missing) {
  const Result<Shape> shape = Shape::parse(input);
  if (!shape) return to_js(shape.error());
  InputLayout layout;
  if (const Status described = describe_input(*shape, layout); !described) return to_js(described);
  ControlsOptions options;
  if (when_missing.isNumber()) options.when_missing = static_cast<WhenMissing>(when_missing.as<int>());
  auto controls = std::make_shared<ScriptControls>(schema, name, *shape, std::move(layout), step, options);
  return schema.status() ? Js(std::move(controls)) : to_js(schema.status());
}

class ScriptEngine final : public PhysicsEngine {
 public:
  ScriptEngine(std::shared_ptr<ScriptStep> view, Js call) : view_(std::move(view)), call_(std::move(call)) {}
  void step(Step& step) override {
    view_->run(step, nullptr, [this] { call_(); });
  }
  void restore(Step& /*step*/) override {}

 private:
  std::shared_ptr<ScriptStep> view_;
  Js call_;
};

/// The controls keep the Simulation, and it keeps the ScriptStep that this gives.
Js make_simulation(Schema& schema, const Js& types, const Js& call, const Js& controls) {
  std::vector<detail::RawControls*> steering;
  for (const Js& each : controls) steering.push_back(&each.as<std::shared_ptr<ScriptControls>>()->raw);
  const auto view = std::make_shared<ScriptStep>(schema);
  const auto make_engine = [view, call] { return std::make_unique<ScriptEngine>(view, call); };
  const Simulation declared(schema, {emscripten::vecFromJSArray<std::string>(types), make_engine}, steering);
  return schema.status() ? Js(view) : to_js(schema.status());
}

}  // namespace

void ScriptStep::run(Step& step, Entity* steered, const std::function<void()>& call) {
  step_ = &step;
  if (steered != nullptr) unlisted_.push_back(steered);
  call();
  unlisted_.clear();
  step_ = nullptr;
}

std::vector<const Entity*> ScriptStep::all() const {
  if (step_ == nullptr) return {};
  const std::span<Entity* const> stepped = step_->entities();
  return {stepped.begin(), stepped.end()};
}

const Entity* ScriptStep::find(EntityId id) const {
  const Entity* stepped = find_stepped(id);
  return stepped != nullptr || step_ == nullptr ? stepped : step_->find(id);
}

Entity* ScriptStep::find_stepped(EntityId id) const {
  if (step_ == nullptr) return nullptr;
  if (const auto found = std::ranges::find(unlisted_, id, &Entity::id); found != unlisted_.end()) return *found;
  const std::span<Entity* const> stepped = step_->entities();
  const auto found = std::ranges::lower_bound(stepped, id, {}, &Entity::id);
  return found != stepped.end() && (*found)->id() == id ? *found : nullptr;
}

template <class Act>
Js ScriptStep::with_stepped(std::uint64_t id, Act act) {
  if (step_ == nullptr) return to_js(outside_step());
  if (Entity* entity = find_stepped(EntityId(id))) return Js(act(*entity));
  return to_js(Error{ErrorCode::read_only, "entity " + std::to_string(id) + " is not stepped here"});
}

Js ScriptStep::seconds() const { return step_ != nullptr ? Js(step_->seconds()) : to_js(outside_step()); }

Js ScriptStep::tick() const {
  return step_ != nullptr ? Js(static_cast<double>(step_->tick())) : to_js(outside_step());
}

Js ScriptStep::spawn(const std::string& type, std::uint64_t source) {
  return with_stepped(source,
                      [&](Entity& maker) { return unlisted_.emplace_back(&step_->spawn(type, maker))->id().value(); });
}

Js ScriptStep::destroy(std::uint64_t id) {
  return with_stepped(id, [&](const Entity& entity) {
    step_->destroy(entity);
    return Js::undefined();
  });
}

Js ScriptStep::attach(std::uint64_t rider, std::uint64_t parent) {
  return with_stepped(rider, [&](Entity& entity) { return to_js(step_->attach(entity, EntityId(parent))); });
}

Js ScriptStep::once(const std::string& effect, std::uint64_t id) {
  if (step_ == nullptr) return to_js(outside_step());
  const Entity* entity = find(EntityId(id));
  return Js(entity != nullptr && step_->once(effect, *entity));
}

ScriptControls::ScriptControls(Schema& schema, const std::string& name, Shape input, InputLayout layout, const Js& step,
                               const ControlsOptions& options)
    : ScriptStep(schema),
      raw(
          schema, name, std::move(layout),
          [this, step](Entity& entity, std::string_view bytes, Step& context) {
            run(context, &entity, [&] { step(entity.id().value(), unpack_input(bytes, input_)); });
          },
          options),
      input_(std::move(input)) {}

Result<std::string> ScriptControls::pack(const Js& input) const {
  std::string bytes;
  if (const Status packed = pack_input(input, input_, bytes); !packed) return packed.error();
  return bytes;
}

EMSCRIPTEN_BINDINGS(controls) {
  emscripten::class_<ScriptStep, emscripten::base<View>>("Step")
      .smart_ptr<std::shared_ptr<ScriptStep>>("Step")
      .function("seconds", &ScriptStep::seconds)
      .function("tick", &ScriptStep::tick)
      .function("spawn", &ScriptStep::spawn)
      .function("destroy", &ScriptStep::destroy)
      .function("attach", &ScriptStep::attach)
      .function("once", &ScriptStep::once);
  emscripten::class_<ScriptControls, emscripten::base<ScriptStep>>("Controls")
      .smart_ptr<std::shared_ptr<ScriptControls>>("Controls");
  emscripten::function("makeControls", make_controls);
  emscripten::function("makeSimulation", make_simulation);
}

}  // namespace tandem::web
