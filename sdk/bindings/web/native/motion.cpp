// Prediction and Interpolation, as Views.

#include <emscripten/bind.h>

#include <cstring>

#include <tandem/interpolation.hpp>

#include "client.hpp"
#include "controls.hpp"
#include "options.hpp"

namespace tandem::web {
namespace {

Result<Teleports> read_teleports(const Schema& schema, const Js& given, std::uint64_t counter) {
  Teleports teleports;
  if (const Status read = Options(given).read("beyond", teleports.beyond).status(); !read) return read.error();
  if (counter == 0) return teleports;
  const auto info = find_property(schema, counter);
  if (!info) return info.error();
  teleports.counter = (*info)->id;
  return teleports;
}

class ScriptPrediction final : public View {
 public:
  static Js make(ScriptClient& owner, const std::shared_ptr<ScriptControls>& controls, const Js& given) {
    PredictionOptions options;
    Options reader(given);
    reader.read("smoothing", options.smoothing)
        .read("patience", options.patience)
        .read("maxRollback", options.max_rollback);
    return reader.status() ? Js(std::make_shared<ScriptPrediction>(owner.client, controls, options))
                           : to_js(reader.status());
  }

  ScriptPrediction(Client& client, std::shared_ptr<ScriptControls> controls, const PredictionOptions& options)
      : View(client.schema()), controls_(std::move(controls)), raw_(client, controls_->raw, options) {}

  const detail::RawPrediction& raw() const { return raw_; }

  Js smooth(std::uint64_t key, const Js& given, std::uint64_t counter) {
    const auto info = find_property(schema(), key);
    if (!info) return to_js(info.error());
    if (!is_blendable((*info)->kind))
      return to_js(Error{ErrorCode::wrong_type, name_of(**info) + " cannot be smoothed"});
    const Result<Teleports> teleports = read_teleports(schema(), given, counter);
    if (!teleports) return to_js(teleports.error());
    raw_.smooth((*info)->id, *teleports);
    return Js::undefined();
  }

  Js update(const Js& input, const Js& seen) {
    const Result<std::string> bytes = controls_->pack(input);
    if (!bytes) return to_js(bytes.error());
    return Js(raw_.update(*bytes, seen.isNumber() ? std::optional(seen.as<double>()) : std::nullopt));
  }

  void choose(const Js& predicts) {
    raw_.choose([predicts](const Entity& entity) { return predicts(entity.id().value()).isTrue(); });
  }

  int on_confirmed(const Js& callback) {
    return keep(raw_.on_confirmed(
        [callback](const Entity& entity, EntityId local) { callback(entity.id().value(), local.value()); }));
  }

  std::uint64_t own_id() const { return raw_.entity() != nullptr ? raw_.entity()->id().value() : 0; }

  Js stats() const {
    const PredictionStats counts = raw_.stats();
    Js all = Js::object();
    all.set("pending", counts.pending);
    all.set("replays", static_cast<double>(counts.replays));
    all.set("corrections", static_cast<double>(counts.corrections));
    all.set("lastCorrection", counts.last_correction);
    return all;
  }

 private:
  std::vector<const Entity*> all() const override { return raw_.entities(); }
  const Entity* find(EntityId id) const override { return raw_.find(id); }

  Property read(const Entity& copy, const PropertyInfo& info) const override {
    Property own = View::read(copy, info);
    if (!is_blendable(info.kind)) return own;
    DVec3 largest;
    std::memcpy(static_cast<void*>(&largest), own.data(), fixed_size(info.kind));
    raw_.read(copy, info.id, &largest);
    return Property::from_fixed(info.kind, &largest);
  }

  std::shared_ptr<ScriptControls> controls_;
  detail::RawPrediction raw_;
};

class ScriptInterpolation final : public View {
 public:
  static Js make(ScriptClient& owner, const Js& given) {
    InterpolationOptions options;
    Options reader(given);
    reader.read("minDelay", options.min_delay)
        .read("maxDelay", options.max_delay)
        .read("maxExtrapolation", options.max_extrapolation)
        .read("handover", options.handover);
    return reader.status() ? Js(std::make_shared<ScriptInterpolation>(owner.client, options)) : to_js(reader.status());
  }

  ScriptInterpolation(Client& client, const InterpolationOptions& options)
      : View(client.schema()), timeline_(client, options) {}

  Js add(std::uint64_t key, const Js& given, std::uint64_t counter) {
    const auto info = find_property(schema(), key);
    if (!info) return to_js(info.error());
    const Result<Teleports> teleports = read_teleports(schema(), given, counter);
    if (!teleports) return to_js(teleports.error());
    timeline_.add((*info)->id, *teleports);
    return Js::undefined();
  }
  void add_prediction(const ScriptPrediction& prediction) { timeline_.add(prediction.raw()); }
  void update() { timeline_.update(); }
  Moment moment() const { return timeline_.moment(); }
  double delay() const { return timeline_.delay().count() * 1000; }

  Js on(const std::string& name, const Js& body, const Js& callback) { return listen(timeline_, name, body, callback); }
  int on_created(const Js& callback) {
    return keep(timeline_.on_created([this, callback](const Entity& entity) { lend(entity, callback); }));
  }
  int on_destroyed(const Js& callback) {
    return keep(timeline_.on_destroyed([this, callback](const Entity& entity, Removal removal) {
      lend(entity, callback, static_cast<int>(removal));
    }));
  }

 private:
  std::vector<const Entity*> all() const override { return timeline_.entities(); }
  const Entity* find(EntityId id) const override { return timeline_.find(id); }

  Property read(const Entity& entity, const PropertyInfo& info) const override {
    const Property shown = timeline_.get(entity, info.id);
    return shown.empty() ? info.options.default_value : shown;
  }

  Interpolation timeline_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(motion) {
  using emscripten::base;
  using emscripten::class_;
  emscripten::function("makePrediction", &ScriptPrediction::make);
  class_<ScriptPrediction, base<View>>("Prediction")
      .smart_ptr<std::shared_ptr<ScriptPrediction>>("Prediction")
      .function("smooth", &ScriptPrediction::smooth)
      .function("update", &ScriptPrediction::update)
      .function("choose", &ScriptPrediction::choose)
      .function("onConfirmed", &ScriptPrediction::on_confirmed)
      .function("ownId", &ScriptPrediction::own_id)
      .function("stats", &ScriptPrediction::stats);

  emscripten::function("makeInterpolation", &ScriptInterpolation::make);
  class_<ScriptInterpolation, base<View>>("Interpolation")
      .smart_ptr<std::shared_ptr<ScriptInterpolation>>("Interpolation")
      .function("add", &ScriptInterpolation::add)
      .function("addPrediction", &ScriptInterpolation::add_prediction)
      .function("update", &ScriptInterpolation::update)
      .function("moment", &ScriptInterpolation::moment)
      .function("delay", &ScriptInterpolation::delay)
      .function("on", &ScriptInterpolation::on)
      .function("onCreated", &ScriptInterpolation::on_created)
      .function("onDestroyed", &ScriptInterpolation::on_destroyed);
}

}  // namespace tandem::web
