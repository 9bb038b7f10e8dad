// Controls and simulations, and the world that their steps are given.

#include "base/describe.hpp"
#include "c/controls.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

using detail::InputLayout;

static_assert(TANDEM_NEUTRAL == int(WhenMissing::neutral) + 1);

struct StepWorld final : World {
  static constexpr const char* sort = "the world of a step";

  Step& running() const {
    if (step == nullptr) fail(ErrorCode::invalid_state, "the world of a step lasts only until its callback returns");
    return *step;
  }
  Entity* find_stepped(EntityId id) const {
    if (const auto found = std::ranges::find(unlisted, id, &Entity::id); found != unlisted.end()) return *found;
    const std::span<Entity* const> stepped = running().entities();
    const auto found = std::ranges::lower_bound(stepped, id, {}, &Entity::id);
    return found != stepped.end() && (*found)->id() == id ? *found : nullptr;
  }

  const Entity* find(EntityId id) override {
    const Entity* stepped = find_stepped(id);
    return stepped != nullptr ? stepped : step->find(id);
  }
  void for_each(const std::function<void(const Entity&)>& visit) override {
    for (const Entity* entity : running().entities()) visit(*entity);
  }
  Entity& writable(tandem_entity id) override {
    Entity* stepped = find_stepped(EntityId(id));
    if (stepped == nullptr) fail(ErrorCode::read_only, detail::describe(EntityId(id)) + " is not stepped here");
    return *stepped;
  }
  void destroy(Entity& entity) override { step->destroy(entity); }

  Step* step = nullptr;
  std::vector<Entity*> unlisted;  ///< The steered one, and new spawns.
};

/// Calls back into C for one step.
struct StepCaller {
  StepCaller(tandem_context* owner, const Schema& of, void* data) : context(owner), schema(of), user(data) {
    if (context->step == 0) context->make<StepWorld>(&context->step, [](StepWorld&) {});
  }

  void run(tandem_step_callback callback, Step& step, Entity* steered = nullptr,
           std::span<const tandem_value> input = {}) const {
    if (callback == nullptr) return;
    auto& world = context->get<StepWorld>(context->step);
    world.schema = schema;
    world.reads = {};
    world.step = &step;
    const detail::ScopeExit done([&] {
      world.step = nullptr;
      world.unlisted.clear();
    });
    if (steered != nullptr) world.unlisted.push_back(steered);
    const tandem_step given{.world = context->step,
                            .runner = context->runner,
                            .entity = steered != nullptr ? steered->id().value() : 0,
                            .input = input.data(),
                            .input_count = static_cast<std::uint32_t>(input.size()),
                            .seconds = step.seconds(),
                            .tick = step.tick()};
    callback(user, &given);
  }

  tandem_context* context;
  Schema schema;
  void* user;
};

class CallbackEngine final : public PhysicsEngine {
 public:
  CallbackEngine(StepCaller caller, tandem_step_callback on_step, tandem_step_callback on_restore)
      : caller_(std::move(caller)), step_(on_step), restore_(on_restore) {}
  void step(Step& step) override { caller_.run(step_, step); }
  void restore(Step& step) override { caller_.run(restore_, step); }

 private:
  StepCaller caller_;
  tandem_step_callback step_, restore_;
};

}  // namespace

InputFields::InputFields(const tandem_controls_info& info) {
  std::span fields = non_null(info.fields, info.field_count, "fields");
  if (fields.size() > max_input_bytes) fail(ErrorCode::limit_exceeded, "an input may take up to 128 bytes");
  if (info.is_bare != 0 && fields.size() != 1) fail(ErrorCode::invalid_argument, "a bare input is one field");
  if (info.is_bare == 0) layout.bytes += InputLayout::open;
  while (!fields.empty()) describe_next(fields);
  if (info.is_bare == 0) layout.bytes += InputLayout::close;
  std::size_t size = 0;
  for (const ValueType& type : types_) size += type.bits != 0 ? type.bits / 8U : fixed_size(type.kind);
  if (size > max_input_bytes) fail(ErrorCode::limit_exceeded, "an input may take up to 128 bytes");
}

void InputFields::describe_next(std::span<const tandem_input_field>& fields) {
  if (fields.empty()) fail(ErrorCode::invalid_argument, "a struct in the input counts more fields than follow it");
  const tandem_input_field& field = fields.front();
  fields = fields.subspan(1);
  if (field.default_value.kind == TANDEM_STRUCT) {
    layout.bytes += InputLayout::open;
    for (std::uint32_t member = 0; member < field.default_value.count; ++member) describe_next(fields);
    layout.bytes += InputLayout::close;
    return;
  }
  const ValueType type{.kind = checked_enum(field.default_value.kind, last_kind, "kind"), .bits = field.bits};
  const bool is_narrow = (type.bits == 8 || type.bits == 16) && (type.kind == Kind::int32 || type.kind == Kind::uint32);
  if (type.kind == Kind::none || !is_fixed(type.kind) || (type.bits != 0 && !is_narrow))
    fail(ErrorCode::wrong_type, "a field of an input is a bool, a number, a vector, a quaternion or an entity");
  if (field.is_click != 0 && type.kind != Kind::boolean) fail(ErrorCode::wrong_type, "a click is a bool");
  layout.bytes += InputLayout::code_of(type);
  layout.bytes.append(static_cast<const char*>(must(convert(from_c(field.default_value), type)).data()),
                      fixed_size(type.kind));
  layout.is_click.push_back(field.is_click != 0);
  types_.push_back(type);
}

std::string InputFields::pack(std::span<const tandem_value> input) const {
  if (input.size() != types_.size())
    fail(ErrorCode::invalid_argument,
         "the input needs " + std::to_string(types_.size()) + " values, one for each field");
  std::string bytes;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const Result<Property> value = convert(from_c(input[i]), types_[i]);
    if (!value) fail(value.error().code, "field " + std::to_string(i) + " of the input: " + value.error().message);
    bytes.append(static_cast<const char*>(value->data()), fixed_size(types_[i].kind));
  }
  return bytes;
}

std::vector<tandem_value> InputFields::unpack(std::string_view bytes, OutputStorage& storage) const {
  std::vector<tandem_value> input;
  input.reserve(types_.size());
  for (const ValueType& type : types_) input.push_back(storage.to_c(detail::take_field(bytes, type.kind)));
  return input;
}

tandem_status tandem_controls_create(tandem_context* context, tandem_handle schema, const tandem_controls_info* info,
                                     tandem_handle* controls) {
  return call(context, [&] {
    context->make<DeclaredControls>(controls, [&](DeclaredControls& made) {
      made.schema = context->schema(schema);
      made.fields = InputFields(*non_null(info, "info"));
      ControlsOptions options;
      if (info->when_missing != 0)
        options.when_missing = checked_enum(info->when_missing - 1U, WhenMissing::neutral, "when_missing");
      const auto run = [caller = StepCaller(context, *made.schema, info->user), fields = made.fields,
                        callback = info->step](Entity& entity, std::string_view input, Step& step) {
        OutputStorage storage;
        caller.run(callback, step, &entity, fields.unpack(input, storage));
      };
      made.raw.emplace(*made.schema, non_null(info->name, "name"), made.fields.layout, run, options);
      must(made.schema->status());
    });
  });
}

tandem_status tandem_simulation_create(tandem_context* context, tandem_handle schema,
                                       const tandem_simulation_info* info, tandem_handle* simulation) {
  return call(context, [&] {
    context->make<DeclaredSimulation>(simulation, [&](DeclaredSimulation& made) {
      made.schema = context->schema(schema);
      detail::RawSimulation raw;
      for (const char* type : non_null(non_null(info, "info")->types, info->type_count, "types"))
        raw.types.emplace_back(non_null(type, "a type"));
      std::vector<detail::RawControls*> controls;
      for (const tandem_handle each : non_null(info->controls, info->controls_count, "controls"))
        controls.push_back(&*declared_for<DeclaredControls>(*context, each, schema).raw);
      raw.make_engine = [engine = CallbackEngine({context, *made.schema, info->user}, info->step, info->restore)] {
        return std::make_unique<CallbackEngine>(engine);
      };
      made.simulation.emplace(*made.schema, std::move(raw), controls);
      must(made.schema->status());
    });
  });
}

tandem_status tandem_step_spawn(tandem_context* context, tandem_handle world, const char* type, tandem_entity source,
                                tandem_entity* entity) {
  return call(context, [&] {
    auto& found = context->get<StepWorld>(world);
    Entity& spawned = found.running().spawn(non_null(type, "type"), found.writable(source));
    set_out(entity, found.unlisted.emplace_back(&spawned)->id().value());
  });
}

tandem_status tandem_step_attach(tandem_context* context, tandem_handle world, tandem_entity rider,
                                 tandem_entity parent) {
  return call(context, [&] {
    auto& found = context->get<StepWorld>(world);
    must(found.running().attach(found.writable(rider), EntityId(parent)));
  });
}

tandem_status tandem_step_once(tandem_context* context, tandem_handle world, const char* effect, tandem_entity entity,
                               int32_t* is_first) {
  return call(context, [&] {
    auto& found = context->get<StepWorld>(world);
    *non_null(is_first, "is_first") = found.running().once(non_null(effect, "effect"), found.existing(entity)) ? 1 : 0;
  });
}
