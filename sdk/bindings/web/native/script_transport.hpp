#pragma once

#include <tandem/transport.hpp>

#include "values.hpp"

namespace tandem::web {

/// A client's transport that is written in JavaScript: the `Transport` of transport.ts.
class ScriptTransport final : public Transport {
 public:
  explicit ScriptTransport(Js object) : object_(std::move(object)) {}
  ~ScriptTransport() override { object_.call<void>("close"); }

  std::size_t payload_size() const override { return object_["payloadSize"].as<std::size_t>(); }

  Result<bool> is_ready() const override {
    const Js state = object_.call<Js>("isReady");
    if (state.isString()) return Error{ErrorCode::io, state.as<std::string>()};
    return state.isTrue();
  }

  void receive(Receiver& receiver) override {
    for (const Js& datagram : object_.call<Js>("receive")) {
      if (datagram["length"].as<std::size_t>() > largest_payload_size) continue;
      const auto bytes = datagram.as<std::string>();
      receiver.on_datagram(0, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
    }
  }

  void send(Remote /*to*/, Bytes datagram) override {
    object_.call<void>("send", Js(emscripten::typed_memory_view(datagram.size(), datagram.data())).call<Js>("slice"));
  }

 private:
  Js object_;
};

}  // namespace tandem::web
