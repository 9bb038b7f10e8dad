#include <tandem/actions.hpp>

#include "declarations.hpp"

namespace tandem::data {
namespace {

template <class T>
Key<T> key_of(const Schema& schema, const Field& action) {
  const Field name = action["property"];
  return name.accept(schema.find<T>(name.as<std::string>()));
}

/// Calls `make` afresh for each entity.
template <class Make, class... Arguments>
ActionMaker maker(Make make, Arguments... arguments) {
  return [=] { return make(arguments...); };
}

template <class T>
ActionMaker regenerate(const Schema& schema, const Field& action) {
  using Make = std::unique_ptr<Action> (*)(Key<T>, double, T);
  return maker<Make>(actions::regenerate, key_of<T>(schema, action), action["per_second"].finite(),
                     action["limit"].as<T>());
}

template <class Vector>
ActionMaker move_to(const Schema& schema, const Field& action) {
  using Make = std::unique_ptr<Action> (*)(Key<Vector>, Vector, double);
  return maker<Make>(actions::move_to, key_of<Vector>(schema, action), action["target"].as<Vector>(),
                     action["speed"].amount());
}

template <class Vector>
ActionMaker wander(const Schema& schema, const Field& action) {
  using Make = std::unique_ptr<Action> (*)(Key<Vector>, double, double, std::uint64_t);
  return maker<Make>(actions::wander, key_of<Vector>(schema, action), action["radius"].amount(),
                     action["speed"].amount(), action.get_or<std::uint64_t>("seed", 0));
}

bool moves_doubles(const Schema& schema, const Field& action) {
  return static_cast<bool>(schema.find<DVec3>(action["property"].as<std::string>()));
}

ActionMaker read_steps(const Schema& schema, const Field& action, const LoadOptions& options) {
  std::vector<ActionMaker> makers;
  for (const Field& step : action["steps"].elements()) makers.push_back(read_action(schema, step, options));
  return [makers] {
    std::vector<std::unique_ptr<Action>> steps;
    steps.reserve(makers.size());
    for (const ActionMaker& make : makers) steps.push_back(make());
    return actions::sequence(std::move(steps));
  };
}

ActionMaker read_own(const Schema& schema, const Field& action, const ActionReader& reader) {
  Row arguments;
  for (const Field& member : action.members()) {
    if (member.name() != "action") arguments.push_back({member.name(), member.value()});
  }
  ActionMaker make = reader ? action.accept(reader(schema, arguments)) : nullptr;
  if (!make) action.refuse("the program's reader for this action gave nothing");
  return make;
}

}  // namespace

ActionMaker read_action(const Schema& schema, const Field& action, const LoadOptions& options) {
  const auto name = action["action"].as<std::string>();
  if (const auto own = options.actions.find(name); own != options.actions.end()) {
    return read_own(schema, action, own->second);
  }
  if (name == "delay" || name == "expire") {
    action.allow_only({"action", "seconds"});
    return maker(name == "delay" ? actions::delay : actions::expire, action["seconds"].amount());
  }
  if (name == "move_to") {
    action.allow_only({"action", "property", "target", "speed"});
    return moves_doubles(schema, action) ? move_to<DVec3>(schema, action) : move_to<Vec3>(schema, action);
  }
  if (name == "wander") {
    action.allow_only({"action", "property", "radius", "speed", "seed"});
    return moves_doubles(schema, action) ? wander<DVec3>(schema, action) : wander<Vec3>(schema, action);
  }
  if (name == "regenerate") {
    action.allow_only({"action", "property", "per_second", "limit"});
    const bool is_float = static_cast<bool>(schema.find<float>(action["property"].as<std::string>()));
    return is_float ? regenerate<float>(schema, action) : regenerate<int>(schema, action);
  }
  if (name == "sequence") {
    action.allow_only({"action", "steps"});
    return read_steps(schema, action, options);
  }
  if (name == "repeat") {
    action.allow_only({"action", "steps", "times"});
    return [steps = read_steps(schema, action, options), times = action.get_or("times", actions::forever)] {
      return actions::repeat(steps(), times);
    };
  }
  action["action"].refuse("unknown action \"" + name +
                          "\"; use delay, expire, move_to, wander, regenerate, sequence or repeat, or add it to "
                          "LoadOptions::actions");
}

}  // namespace tandem::data
