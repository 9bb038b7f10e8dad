#pragma once

#include <tandem/entity_manager.hpp>

#include "c/values.hpp"

namespace tandem::c {

/// What the C++ callbacks reported, queued for tandem_poll to return.
struct Notices {
  tandem_notice& add(std::int32_t type) { return list.emplace_back(tandem_notice{.type = type, .text = ""}); }
  tandem_notice& add(std::int32_t type, const Entity& entity) {
    tandem_notice& notice = add(type);
    notice.entity = entity.id().value();
    notice.text = entity.type().c_str();
    notice.client = entity.owner().value();
    return notice;
  }
  void add_removal(const Entity& entity, Removal removal) {
    const std::int32_t type = removal == Removal::destroyed ? TANDEM_ON_DESTROYED : TANDEM_ON_LEFT_VIEW;
    storage.fields_to_c(entity.properties(), add(type, entity));
  }
  void add_event(const std::string& name, const Row& body, EntityId subject) {
    tandem_notice& notice = add(TANDEM_ON_EVENT);
    notice.entity = subject.value();
    notice.text = storage.text_to_c(name);
    storage.fields_to_c(body, notice);
  }

  std::vector<tandem_notice> list;
  OutputStorage storage;
};

}  // namespace tandem::c
