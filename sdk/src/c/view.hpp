#pragma once

#include "c/context.hpp"

namespace tandem::c {

struct View final : Polled {
  static constexpr const char* sort = "a view";

  const Entity* find(EntityId id) override { return view->find(id); }
  void for_each(const std::function<void(const Entity&)>& visit) override {
    for (const Entity* entity : view->entities()) visit(*entity);
  }
  void show(const Entity& entity, const PropertyInfo& info, void* stored) override {
    visit_fixed(info.kind, [&]<class T>(T) { *static_cast<T*>(stored) = view->get(entity, key_of<T>(info)); });
  }
  Property get(const Entity& entity, const PropertyInfo& info) override { return view->get(entity, info.id); }
  void poll() override { view->update(); }
  Subscription subscribe(const Event<>& event) override;
  Row stats(ClientId /*client*/) override;

  std::optional<Interpolation> view;
  tandem_handle source = 0;
  std::vector<ScopedSubscription> confirmations;
};

}  // namespace tandem::c
