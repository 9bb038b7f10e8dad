#pragma once

#include <tandem/controls.hpp>

#include "view.hpp"

namespace tandem::web {

/// A Step, while a JavaScript function runs in it. Between steps it has no entities.
class ScriptStep : public View {
 public:
  using View::View;

  Js seconds() const;
  Js tick() const;
  Js spawn(const std::string& type, std::uint64_t source);
  Js destroy(std::uint64_t id);
  Js attach(std::uint64_t rider, std::uint64_t parent);
  Js once(const std::string& effect, std::uint64_t id);

  /// `steered` is the entity whose input this is, if any.
  void run(Step& step, Entity* steered, const std::function<void()>& call);

 private:
  std::vector<const Entity*> all() const override;
  const Entity* find(EntityId id) const override;
  Entity* find_writable(EntityId id) override { return find_stepped(id); }
  Entity* find_stepped(EntityId id) const;
  template <class Act>
  Js with_stepped(std::uint64_t id, Act act);

  Step* step_ = nullptr;
  std::vector<Entity*> unlisted_;  // Those that it may write although Step::entities() may lack them.
};

class ScriptControls final : public ScriptStep {
 public:
  ScriptControls(Schema& schema, const std::string& name, Shape input, detail::InputLayout layout, const Js& step,
                 const ControlsOptions& options);

  /// The input as RawPrediction takes it.
  Result<std::string> pack(const Js& input) const;

  detail::RawControls raw;

 private:
  Shape input_;
};

}  // namespace tandem::web
