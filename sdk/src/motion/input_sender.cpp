#include "motion/input_sender.hpp"

#include "base/describe.hpp"
#include "motion/timing.hpp"

namespace tandem::motion {

void InputSender::learn_layout() {
  if (std::exchange(session_, client_->session()) != client_->session()) {
    translator_.reset();
    has_server_layout_ = false;
  }
  if (has_server_layout_) return;
  const Property layout = client_->server_default(controls_.layout_property);
  if (layout.kind() != Kind::bytes) return;
  has_server_layout_ = true;
  const auto translator = InputTranslator::between(controls_.layout.bytes, layout.stored<std::string>());
  if (translator) {
    translator_ = *translator;
    return;
  }
  const std::string_view name = std::string_view(controls_.command.name).substr(detail::RawControls::prefix.size());
  client_->disconnect(
      {ReasonCode::schema_conflict, "controls " + detail::in_quotes(name) + ": " + translator.error().message +
                                        "; only append fields to an input, or give the controls a new name"});
}

void InputSender::send(InputHistory& inputs, EntityId steered, bool has_new) {
  const double now = seconds_in(client_->now());
  if (!has_new && (now - sent_at_) * client_->tick_rate() <= 2) return;
  if (client_->state() != ClientState::connected || !translator_) return;
  sent_at_ = now;
  const LinkStats link = client_->stats();
  const double wait = static_cast<double>(client_->snapshot_ticks() + 4) / client_->tick_rate();
  const double overdue = std::min(seconds_in(link.round_trip), 1.0) + wait;
  for (std::string& body : inputs.take_commands(*translator_, {now, overdue, link.loss})) {
    const Row values{{"", Property::from_text(Kind::bytes, std::move(body))}};
    client_->messages().send(controls_.command, values, steered);
  }
}

}  // namespace tandem::motion
