#include "messaging/mailbox.hpp"

#include <cereal/types/string.hpp>

#include "messaging/topic.hpp"
#include "wire/record.hpp"

namespace tandem::messaging {
namespace {

// Further or longer forms travel with each letter.
constexpr std::size_t most_forms = 1024;
constexpr std::size_t longest_form = 255;

// The high bits of an envelope's first byte.
constexpr unsigned purpose_bits = 7, has_entity = 8, has_awaited = 16;

static_assert(max_unreliable_bytes + Envelope::most_overhead <= wire::max_item_size);

}  // namespace

std::string& Mailbox::seal(const Envelope& envelope, const Letter& letter, StreamWriter& stream, Delivery delivery) {
  auto known = told_.find(letter.form);
  if (known == told_.end() && told_.size() < most_forms && letter.form.size() <= longest_form) {
    const std::uint64_t mark = stream.write(compose(Topic::form, [&](auto& out) { out(letter.form); }));
    known = told_.emplace(letter.form, Known{static_cast<std::uint32_t>(told_.size() + 1), mark}).first;
  }

  bytes_.assign(1, static_cast<char>(Topic::letter));
  OutputArchive out(bytes_);
  out(static_cast<std::uint8_t>(static_cast<unsigned>(envelope.purpose) | (envelope.entity.id ? has_entity : 0) |
                                (envelope.awaited.empty() ? 0 : has_awaited)));
  if (envelope.entity.id) envelope.entity.write(out);
  if (!envelope.awaited.empty()) out(envelope.tick, envelope.awaited.size());
  for (const wire::Life& life : envelope.awaited) life.write(out);
  // An item could overtake its form.
  if (known != told_.end() && (delivery == Delivery::reliable || stream.has_delivered(known->second.mark))) {
    out(known->second.number);
  } else {
    out(0U, letter.form);
  }
  return bytes_.append(letter.values);
}

void Mailbox::send(const Envelope& envelope, const Letter& letter, StreamWriter& stream) {
  constexpr std::size_t most_kept = 4096;
  last_mark_ = stream.write(seal(envelope, letter, stream, Delivery::reliable));
  if (bytes_.size() > most_kept) std::string().swap(bytes_);
}

void Mailbox::send_once(const Envelope& envelope, const Letter& letter, StreamWriter& stream, wire::Outbox& outbox) {
  std::string& bytes = seal(envelope, letter, stream, Delivery::unreliable);
  std::string header(1, static_cast<char>(wire::first_byte_of(wire::ItemKind::letter)));
  OutputArchive(header).write_varint(bytes.size() - 1);
  outbox.add(bytes.replace(0, 1, header), 0);
}

void Mailbox::learn_form(InputArchive& in) {
  const std::string_view form = in.take(in.read_varint());
  wire::require(learned_.size() < most_forms && form.size() <= longest_form, "too many or too long forms of messages");
  learned_.emplace_back(form);
}

Mail Mailbox::open(InputArchive& in) const {
  Mail mail;
  const auto head = static_cast<std::uint8_t>(in.take(1).front());
  mail.envelope.purpose = static_cast<Purpose>(head & purpose_bits);
  wire::require(mail.envelope.purpose <= Purpose::redirect, "a message is of no known kind");
  if ((head & has_entity) != 0) mail.envelope.entity = wire::Life::read(in);
  if ((head & has_awaited) != 0) {
    in(mail.envelope.tick);
    mail.envelope.awaited.resize(in.read_size());
    for (wire::Life& life : mail.envelope.awaited) life = wire::Life::read(in);
  }
  const std::uint64_t form = in.read_varint();
  wire::require(form <= learned_.size(), "a message is of a form that was never told");
  mail.letter.form = form != 0 ? std::string_view(learned_[form - 1]) : in.take(in.read_varint());
  mail.letter.values = in.take(in.rest().size());
  return mail;
}

void Tray::push(Mail mail, std::size_t max_queued_bytes) {
  wire::require_within(weight_ + mail.weight(), max_queued_bytes, "the size of the messages that wait to be handled",
                       "max_queued_bytes");
  weight_ += mail.weight();
  mail_.push_back(std::move(mail));
}

Mail Tray::pop() {
  weight_ -= mail_.front().weight();
  Mail mail = std::move(mail_.front());
  mail_.pop_front();
  return mail;
}

}  // namespace tandem::messaging
