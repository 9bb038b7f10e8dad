#include "messaging/message.hpp"

#include <tandem/cereal.hpp>

#include "base/describe.hpp"
#include "wire/malformed.hpp"

namespace tandem::messaging {
namespace {

std::string_view read_name(InputArchive& in) {
  const std::string_view name = in.take(in.read_varint());
  wire::require(name.size() <= max_name_bytes, "a name in a message is too long");
  return name;
}

bool is_flat(const NamedValue& named) {
  if (!is_collection(named.value.kind())) return true;
  const auto& items = named.value.stored<Collection>();
  return std::ranges::all_of(items.elements(), is_single, &Property::kind) &&
         std::ranges::all_of(items.entries(), [&](const auto& entry) {
           return is_single(entry.first.kind()) && is_single(entry.second.kind());
         });
}

std::size_t memory_of(const Message& message) {
  return sizeof message + sizeof(Message::Body) + message.size() + message.awaited.capacity() * sizeof(wire::Life);
}

}  // namespace

Result<Message> Message::encode(std::string_view name, const Row& values, Delivery delivery, std::size_t most_bytes,
                                const char* setting) {
  const auto refuse = [&](const std::string& why) {
    return Error{ErrorCode::limit_exceeded, "message " + detail::in_quotes(name) + " " + why};
  };
  const auto is_long = [](const NamedValue& value) { return value.name.size() > max_name_bytes; };
  if (name.size() > max_name_bytes || std::ranges::any_of(values, is_long))
    return refuse("has a name longer than max_name_bytes (255)");
  if (!std::ranges::all_of(values, is_flat)) {
    return Error{ErrorCode::wrong_type,
                 "message " + detail::in_quotes(name) + " has a list or map that holds another, or an empty value"};
  }

  const auto body = std::make_shared<Body>();
  OutputArchive names(body->names);
  OutputArchive out(body->values);
  names(std::string(name));
  for (const auto& [field, value] : values) {
    names(field);
    out(value);
  }
  if (delivery == Delivery::unreliable && max_unreliable_bytes < most_bytes) {
    most_bytes = max_unreliable_bytes;
    setting = "max_unreliable_bytes";
  }
  const Message message{body, delivery};
  if (message.size() <= most_bytes) return message;
  return refuse("takes " + std::to_string(message.size()) + " bytes, and " + setting + " leaves room for " +
                std::to_string(most_bytes));
}

std::string_view Message::name() const {
  InputArchive in(body->names);
  return read_name(in);
}

Row Message::decode() const {
  InputArchive names(body->names);
  InputArchive in(body->values);
  read_name(names);
  Row row;
  while (!names.rest().empty()) in(row.emplace_back(NamedValue{std::string(read_name(names))}).value);
  wire::require(in.rest().empty(), "a message goes on past its end");
  return row;
}

void MessageQueue::push(Message message) {
  bytes_ += memory_of(message);
  messages_.push_back(std::move(message));
}

void MessageQueue::push_received(Message message, std::size_t max_queued_bytes) {
  wire::require_within(bytes_ + memory_of(message), max_queued_bytes,
                       "the size of the messages that wait to be handled", "max_queued_bytes");
  push(std::move(message));
}

Message MessageQueue::pop() {
  bytes_ -= memory_of(front());
  Message message = std::move(front());
  messages_.pop_front();
  return message;
}

}  // namespace tandem::messaging
