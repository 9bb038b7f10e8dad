// What runs steps: a prediction on a client, and inputs and a simulator on a server.

#include "c/controls.hpp"
#include "c/named.hpp"
#include "c/view.hpp"

using namespace tandem;
using namespace tandem::c;

namespace {

struct Predicting final : World {
  static constexpr const char* sort = "a prediction";

  const Entity* find(EntityId id) override { return prediction->find(id); }
  void for_each(const std::function<void(const Entity&)>& visit) override {
    for (const Entity* entity : prediction->entities()) visit(*entity);
  }
  void show(const Entity& entity, const PropertyInfo& info, void* stored) override {
    if (is_blendable(info.kind)) prediction->read(entity, info.id, stored);
  }
  Row stats(ClientId /*client*/) override {
    const PredictionStats counts = prediction->stats();
    return {{"pending", std::uint64_t{counts.pending}},
            {"replays", counts.replays},
            {"corrections", counts.corrections},
            {"last_correction", counts.last_correction}};
  }

  std::optional<detail::RawPrediction> prediction;
  InputFields fields;
  tandem_handle client = 0;
};

struct Receiving final : Object {
  static constexpr const char* sort = "inputs";

  std::optional<detail::RawInputs> inputs;
  InputFields fields;
  tandem_handle server = 0;
};

struct Simulating final : Object {
  static constexpr const char* sort = "a simulator";

  std::optional<Simulator> simulator;
};

}  // namespace

tandem_status tandem_prediction_create(tandem_context* context, tandem_handle client, tandem_handle controls,
                                       const tandem_field* options, size_t option_count, tandem_handle* prediction) {
  return call(context, [&] {
    PredictionOptions chosen;
    NamedOptions(options, option_count)
        .read("smoothing_ms", chosen.smoothing)
        .read("patience_ms", chosen.patience)
        .read("max_rollback", chosen.max_rollback)
        .finish();
    context->make<Predicting>(prediction, [&](Predicting& made) {
      const auto& declared = declared_for<DeclaredControls>(*context, controls, client);
      made.prediction.emplace(context->client(client), *declared.raw, chosen);
      made.schema = declared.schema;
      made.fields = declared.fields;
      made.client = client;
    });
  });
}

tandem_status tandem_prediction_smooth(tandem_context* context, tandem_handle prediction, tandem_property property,
                                       const tandem_teleports* teleports) {
  return call(context, [&] {
    auto& found = context->get<Predicting>(prediction);
    found.prediction->smooth(blendable_in(*found.schema, property).id, teleports_in(*found.schema, teleports));
  });
}

tandem_status tandem_prediction_choose(tandem_context* context, tandem_handle prediction, tandem_predicate predicate,
                                       void* user) {
  return call(context, [&] {
    auto& found = context->get<Predicting>(prediction);
    const auto idle = context->start_steps(prediction);  // The old predicate may be running.
    found.prediction->choose([predicate, user, client = context->client(found.client).handle()](const Entity& entity) {
      return predicate == nullptr || predicate(user, client->id().value(), entity.id().value()) != 0;
    });
  });
}

tandem_status tandem_prediction_update(tandem_context* context, tandem_handle prediction, const tandem_value* input,
                                       size_t input_count, tandem_handle view, tandem_entity* steered) {
  return call(context, [&] {
    auto& found = context->get<Predicting>(prediction);
    const auto seen = view != 0 ? std::optional(context->get<View>(view).view->moment()) : std::nullopt;
    const auto busy = context->start_steps(prediction);
    const std::string bytes = found.fields.pack(non_null(input, input_count, "input"));
    found.reads = {};
    found.prediction->update(bytes, seen);
    const Entity* entity = found.prediction->entity();
    set_out(steered, entity != nullptr ? entity->id().value() : 0);
  });
}

tandem_status tandem_view_add_prediction(tandem_context* context, tandem_handle view, tandem_handle prediction) {
  return call(context, [&] {
    auto& found = context->get<View>(view);
    auto& added = context->get<Predicting>(prediction);
    if (added.client != found.source)
      fail(ErrorCode::invalid_argument, "the prediction is of another client than the view");
    found.view->add(*added.prediction);
    found.confirmations.emplace_back(added.prediction->on_confirmed([&found](const Entity& entity, EntityId local_id) {
      found.pending.add(TANDEM_ON_CONFIRMED, entity).number = local_id.value();
    }));
  });
}

tandem_status tandem_inputs_create(tandem_context* context, tandem_handle server, tandem_handle controls,
                                   const tandem_field* options, size_t option_count, tandem_handle* inputs) {
  return call(context, [&] {
    InputsOptions chosen;
    NamedOptions(options, option_count)
        .read("max_buffer_ms", chosen.max_buffer)
        .read("max_catch_up_ms", chosen.max_catch_up)
        .read("max_repeat_ms", chosen.max_repeat)
        .finish();
    context->make<Receiving>(inputs, [&](Receiving& made) {
      const auto& declared = declared_for<DeclaredControls>(*context, controls, server);
      made.inputs.emplace(context->server(server), *declared.raw, chosen);
      made.fields = declared.fields;
      made.server = server;
    });
  });
}

tandem_status tandem_inputs_give(tandem_context* context, tandem_handle inputs, tandem_entity entity,
                                 tandem_client_id client) {
  return call(context, [&] {
    auto& found = context->get<Receiving>(inputs);
    must(found.inputs->give(context->world(found.server).writable(entity), ClientId(client)));
  });
}

tandem_status tandem_inputs_take(tandem_context* context, tandem_handle inputs, tandem_entity entity) {
  return call(context, [&] {
    auto& found = context->get<Receiving>(inputs);
    must(found.inputs->take(context->world(found.server).writable(entity)));
  });
}

tandem_status tandem_inputs_apply(tandem_context* context, tandem_handle inputs, tandem_after_step after_step,
                                  void* user) {
  return call(context, [&] {
    auto& found = context->get<Receiving>(inputs);
    const auto busy = context->start_steps(inputs);
    if (after_step == nullptr) return found.inputs->apply({});
    found.inputs->apply([&](Entity& entity, std::string_view bytes, Moment seen) {
      OutputStorage storage;
      const std::vector<tandem_value> input = found.fields.unpack(bytes, storage);
      after_step(user, entity.id().value(), input.data(), input.size(), seen);
    });
  });
}

tandem_status tandem_simulator_create(tandem_context* context, tandem_handle server, tandem_handle simulation,
                                      tandem_handle* simulator) {
  return call(context, [&] {
    context->make<Simulating>(simulator, [&](Simulating& made) {
      made.simulator.emplace(context->server(server),
                             *declared_for<DeclaredSimulation>(*context, simulation, server).simulation);
    });
  });
}

tandem_status tandem_simulator_step(tandem_context* context, tandem_handle simulator) {
  return call(context, [&] {
    auto& found = context->get<Simulating>(simulator);
    const auto busy = context->start_steps(simulator);
    found.simulator->step();
  });
}

tandem_status tandem_simulator_restore(tandem_context* context, tandem_handle simulator) {
  return call(context, [&] { context->get<Simulating>(simulator).simulator->restore(); });
}
