#pragma once

#include <chrono>
#include <deque>

#include <tandem/client.hpp>

#include "script/script.hpp"

namespace demo {

/// Takes one client through a script. Both must outlast it.
class Runner {
 public:
  Runner(const Script& script, tandem::Client& client);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Call it after each Client::poll().
  void poll();
  bool has_ended() const { return has_failed_ || next_ == script_.size(); }
  /// The step that failed or is unfinished, with what it expected and what there was.
  std::optional<std::string> failure() const;

 private:
  enum class Verdict : std::uint8_t { waiting, passed, failed };
  struct Outcome {
    Verdict verdict;
    std::string expected;
    std::string actual;
  };

  Outcome attempt(const Step& step, bool is_new);
  Outcome ask(const Step& step, bool is_new);
  Outcome find_entities(const Step& step);
  Outcome find_event(const Step& step);
  Outcome write(const Step& step, bool is_new);
  /// The entity's values of the properties in `expected`, and whether they are as expected.
  std::pair<Json, bool> compare(const tandem::Entity& entity, const Json& expected, double tolerance) const;
  tandem::Status send(const std::string& command, const tandem::Row& values, tandem::EntityId target);
  bool has_answer() const;
  double waited() const;

  const Script& script_;
  tandem::Client& client_;
  std::size_t next_ = 0;
  std::optional<std::chrono::microseconds> began_at_;  // When the current step began.
  Outcome outcome_{};
  bool has_failed_ = false;
  bool has_asked_ = false;
  Names names_;
  std::optional<tandem::Result<tandem::Row>> reply_;
  std::map<std::string, std::deque<Json>> events_;  // Received, and not yet matched by a step.
  std::vector<tandem::ScopedSubscription> subscriptions_;
};

}  // namespace demo
