#include <set>

#include <tandem/actions.hpp>

#include "declarations.hpp"

namespace tandem::data {
namespace {

/// Calls `make` with the key of the property that the action names, whose type must be one of those listed.
template <class T, class... Others, class Make>
ActionMaker with_key(const Schema& schema, const Field& action, const char* kinds, Make make) {
  const Field property = action["property"];
  const auto name = property.as<std::string>();
  const Result<Key<T>> key = schema.find<T>(name);
  if (key || schema.find(name) == nullptr) return make(property.accept(key));
  if constexpr (sizeof...(Others) > 0) return with_key<Others...>(schema, action, kinds, make);
  property.refuse({ErrorCode::wrong_type, "it is " + name_of(*schema.find(name)) + ", but this action needs " + kinds});
}

template <class Make>
ActionMaker with_position(const Schema& schema, const Field& action, Make make) {
  return with_key<Vec3, Vec2, DVec3>(schema, action, "a vec2, vec3 or dvec3", make);
}

ActionMaker read_regenerate(const Schema& schema, const Field& action) {
  action.allow_only({"action", "property", "per_second", "limit"});
  return with_key<std::int32_t, std::int8_t, std::int16_t, std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                  std::uint64_t, float, double>(schema, action, "a number", [&]<class T>(Key<T> key) -> ActionMaker {
    return [key, rate = action["per_second"].finite(), limit = action["limit"].as<T>()] {
      return actions::regenerate(key, rate, limit);
    };
  });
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

std::string home_of(const std::string& position) { return position.empty() ? "" : "tandem.home." + position; }

/// Reads one action with all of its steps.
class ActionTree {
 public:
  ActionTree(Schema& schema, const Field& world, const LoadOptions& options) : schema_(schema), options_(options) {
    const std::optional<Field> interest = world.find("interest");
    if (interest && interest->is_table() && interest->get_or<std::string>("axes", "") == "xz") ground_ = "xz";
  }

  ActionMaker read(const Field& action) {
    const auto name = action["action"].as<std::string>();
    if (const auto own = options_.actions.find(name); own != options_.actions.end())
      return read_own(schema_, action, own->second);
    if (name == "move_to") return read_move_to(action);
    if (name == "wander") return read_wander(action);
    if (name == "regenerate") return read_regenerate(schema_, action);
    if (name == "delay") {
      action.allow_only({"action", "seconds"});
      return [seconds = action["seconds"].amount()] { return actions::delay(seconds); };
    }
    if (name == "expire") {
      action.allow_only({"action", "seconds"});
      return [seconds = action["seconds"].amount(), age = memory<double>(action, "tandem.age")] {
        return actions::expire(seconds, age);
      };
    }
    if (name == "sequence") {
      action.allow_only({"action", "steps"});
      return read_steps(action);
    }
    if (name == "repeat") {
      action.allow_only({"action", "steps", "times"});
      return [steps = read_steps(action), times = action.get_or("times", actions::forever)] {
        return actions::repeat(steps(), times);
      };
    }
    action["action"].refuse("unknown action \"" + name +
                            "\"; use delay, expire, move_to, wander, regenerate, sequence or repeat, or add it to "
                            "LoadOptions::actions");
  }

 private:
  /// A server-only property for what an action must remember across a restart, since actions are not saved.
  template <class T>
  Key<T> memory(const Field& action, const std::string& name, const std::string& was = "") {
    if (schema_.find(name) == nullptr)
      action.accept(schema_.add(name, ValueTraits<T>::type, {.audience = Audience::server, .was = was}));
    return action.accept(schema_.find<T>(name));
  }

  ActionMaker read_move_to(const Field& action) {
    action.allow_only({"action", "property", "target", "speed"});
    moved_.insert(action["property"].as<std::string>());
    return with_position(schema_, action, [&]<class Vector>(Key<Vector> key) -> ActionMaker {
      return [key, target = action["target"].as<Vector>(), speed = action["speed"].amount()] {
        return actions::move_to(key, target, speed);
      };
    });
  }

  ActionMaker read_wander(const Field& action) {
    action.allow_only({"action", "property", "radius", "speed", "seed", "axes"});
    const auto axes = action.get_or("axes", ground_);
    if (axes != "xy" && axes != "xz") action["axes"].refuse("it must be xy or xz");
    return with_position(schema_, action, [&]<class Vector>(Key<Vector> key) -> ActionMaker {
      actions::WanderOptions<Vector> options{action["radius"].amount(), action["speed"].amount(),
                                             action.get_or<std::uint64_t>("seed", 0),
                                             axes == "xz" ? actions::Ground::xz : actions::Ground::xy};
      // After a move_to, the home is that step's target at every start, even if the file changes it.
      const PropertyInfo& position = *schema_.find(key);
      if (!moved_.contains(position.name))
        options.home = memory<Vector>(action, home_of(position.name), home_of(position.options.was));
      return [key, options] { return actions::wander(key, options); };
    });
  }

  ActionMaker read_steps(const Field& action) {
    std::vector<ActionMaker> makers;
    for (const Field& step : action["steps"].elements()) makers.push_back(read(step));
    return [makers] {
      std::vector<std::unique_ptr<Action>> steps;
      steps.reserve(makers.size());
      for (const ActionMaker& make : makers) steps.push_back(make());
      return actions::sequence(std::move(steps));
    };
  }

  Schema& schema_;
  const LoadOptions& options_;
  std::string ground_ = "xy";
  std::set<std::string> moved_;  ///< The properties that the steps so far have moved.
};

}  // namespace

ActionMaker read_action(Schema& schema, const Field& world, const Field& action, const LoadOptions& options) {
  return ActionTree(schema, world, options).read(action);
}

}  // namespace tandem::data
