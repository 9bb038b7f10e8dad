#include "messaging/message_codec.hpp"

#include <cereal/types/string.hpp>

#include "messaging/topic.hpp"
#include "wire/record.hpp"

namespace tandem::messaging {
namespace {

// Further or longer names travel with each message.
constexpr std::size_t most_interned = 1024;
constexpr std::size_t longest_interned = 255;

// The parts of a message's first byte.
constexpr unsigned kind_bits = 7, has_entity = 8, has_awaited = 16, has_tick = 32, awaits_view = 64;

static_assert(max_unreliable_bytes + Message::most_overhead <= wire::max_item_size);

}  // namespace

const MessageCodec::Interned* MessageCodec::intern(const std::string& names) {
  if (const auto known = sent_names_.find(names); known != sent_names_.end()) return &known->second;
  if (sent_names_.size() == most_interned || names.size() > longest_interned) return nullptr;
  const Interned interned{static_cast<std::uint32_t>(sent_names_.size() + 1),
                          stream_.write(compose(Topic::names, [&](auto& out) { out(names); }))};
  return &sent_names_.emplace(names, interned).first->second;
}

void MessageCodec::write(OutputArchive& out, const Message& message, const Interned* names, Tick base) {
  out(static_cast<std::uint8_t>(static_cast<unsigned>(message.kind) | (message.entity.id ? has_entity : 0) |
                                (message.awaited.empty() ? 0 : has_awaited) | (message.tick != base ? has_tick : 0) |
                                (message.awaits_view ? awaits_view : 0)));
  if (message.is_answer()) out(message.ask);
  if (message.tick != base) out(static_cast<std::int64_t>(message.tick - base));
  if (message.entity.id) message.entity.write(out);
  if (!message.awaited.empty()) out(message.awaited.size());
  for (const wire::Life& life : message.awaited) life.write(out);
  names != nullptr ? out(names->number) : out(0U, message.body->names);
  out.write(message.body->values.data(), message.body->values.size());
}

void MessageCodec::send_reliable(const Message& message) {
  const Interned* names = intern(message.body->names);
  last_end_ = stream_.write(compose(Topic::message, [&](auto& out) { write(out, message, names, sent_tick_); }));
  sent_tick_ = message.tick;
}

void MessageCodec::send_unreliable(const Message& message, wire::ItemWriter& writer, Tick now) {
  const Interned* names = intern(message.body->names);
  std::string content;
  OutputArchive out(content);
  // An item could overtake its names.
  write(out, message, names != nullptr && stream_.has_delivered(names->last_end) ? names : nullptr, now);
  std::string item(1, static_cast<char>(wire::first_byte_of(wire::ItemKind::message)));
  OutputArchive{item}(content);
  writer.add(item, 0);
}

void MessageCodec::read_names(InputArchive& in) {
  const std::string_view names = in.take(in.read_varint());
  wire::require(received_names_.size() < most_interned && names.size() <= longest_interned,
                "too many or too long names of messages");
  received_names_.emplace_back(names);
}

Message MessageCodec::read_reliable(InputArchive& in) {
  Message message = read(in, received_tick_);
  received_tick_ = message.tick;
  return message;
}

Message MessageCodec::read(InputArchive& in, Tick base) const {
  const auto head = static_cast<std::uint8_t>(in.take(1).front());
  Message message{.kind = static_cast<Message::Kind>(head & kind_bits)};
  wire::require(message.kind <= Message::Kind::redirect, "a message is of no known kind");
  if (message.is_answer()) in(message.ask);
  std::int64_t ticks_later = 0;
  if ((head & has_tick) != 0) in(ticks_later);
  message.tick = base + static_cast<Tick>(ticks_later);
  message.awaits_view = (head & awaits_view) != 0;
  if ((head & has_entity) != 0) message.entity = wire::Life::read(in);
  if ((head & has_awaited) != 0) {
    message.awaited.resize(in.read_size());
    for (wire::Life& life : message.awaited) life = wire::Life::read(in);
  }
  const std::uint64_t number = in.read_varint();
  wire::require(number <= received_names_.size(), "a message has names that were never sent");
  const std::string_view names =
      number != 0 ? std::string_view(received_names_[number - 1]) : in.take(in.read_varint());
  message.body =
      std::make_shared<Message::Body>(Message::Body{std::string(names), std::string(in.take(in.rest().size()))});
  return message;
}

}  // namespace tandem::messaging
