#pragma once

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <tandem/entity_manager.hpp>

namespace model_test {

using namespace tandem;
using Lines = std::vector<std::string>;

/// A schema, a manager that keeps its log, and a place for callbacks to leave notes.
struct Game {
  Schema schema;
  Key<int> health = schema.add<int>("health", {.default_value = 100});
  Key<float> speed = schema.add<float>("speed", {.default_value = 1.0});
  Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  Key<std::string> name = schema.add<std::string>("name");
  Key<EntityId> target = schema.add<EntityId>("target");
  Key<List<int>> items = schema.add<List<int>>("items");
  Key<Map<std::string, int>> stock = schema.add<Map<std::string, int>>("stock");

  Lines log;
  Lines notes;
  EntityManager entities{schema, [this](LogLevel, std::string_view line) { log.emplace_back(line); }};

  void note(std::string what, long long number) { notes.push_back(what.append(" ").append(std::to_string(number))); }
  Lines take_notes() { return std::exchange(notes, {}); }
};

inline bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

template <class Outcome>
bool fails_with(const Outcome& outcome, ErrorCode code, std::string_view part = {}) {
  if (!outcome && !mentions(outcome.error().message, part)) MESSAGE(outcome.error().message);
  return !outcome && outcome.error().code == code && mentions(outcome.error().message, part);
}

inline std::string numbered(std::string name, std::size_t number) { return name.append(std::to_string(number)); }

}  // namespace model_test
