// The decoders that need no session: datagrams, the handshake, sealed messages, keys, tickets, saved values,
// messages and chunks.

#include <cmath>

#include <tandem/cereal.hpp>

#include "endpoint/protocol.hpp"
#include "fuzz/formats.hpp"
#include "fuzz/script.hpp"
#include "messaging/message.hpp"
#include "motion/input_sequence.hpp"
#include "motion/input_translator.hpp"
#include "transport/connection/connection.hpp"
#include "transport/open.hpp"
#include "transport/reasons.hpp"
#include "transport/ticket_checker.hpp"
#include "transport/udp/enet_datagram.hpp"

namespace tandem::fuzz {
namespace {

using namespace transport;

const Handshake& handshake() {
  static const Handshake genuine;
  return genuine;
}

void read_datagram(std::string_view input) {
  const transport::Bytes bytes = as_bytes(input);
  const auto datagram = EnetDatagram::parse(bytes);
  if (!datagram) return;
  expect(datagram->step_end <= bytes.size(), "ENet is shown no more than arrived");
  const std::uint8_t* next = bytes.data() + datagram->step_end;
  for (const auto& [channel, message] : std::span(datagram->packets).first(datagram->packet_count)) {
    expect(static_cast<std::size_t>(channel) < datagram_types && !message.empty(), "a message is of a known kind");
    expect(message.data() > next, "messages do not overlap");
    next = message.data() + message.size();
  }
  expect(next <= bytes.data() + bytes.size(), "messages lie within their datagram");
}

void read_noise_hello(std::string_view input) {
  const Handshake& genuine = handshake();
  const auto answer = noise::answer(genuine.prologue, as_bytes(input), server_key(), genuine.ephemeral, {});
  expect(!answer || (answer->response == genuine.answer.response) == std::ranges::equal(as_bytes(input), genuine.hello),
         "a welcome depends on all of its hello");
}

void read_noise_welcome(std::string_view input) {
  const Handshake& genuine = handshake();
  const auto outcome = noise::finish(genuine.prologue, genuine.hello, genuine.client, as_bytes(input));
  expect(outcome.has_value() == std::ranges::equal(as_bytes(input), genuine.answer.response),
         "only the genuine welcome is taken");
}

/// The input is a datagram's type and contents. It arrives as it is, and then sealed with the right key, twice.
void read_sealed(std::string_view input) {
  struct : Listener {
    void on_opened(Peer /*peer*/) override {}
    void on_datagram(Peer /*peer*/, transport::Bytes bytes) override { expect(!bytes.empty(), "data is not empty"); }
    void on_closed(Peer /*peer*/, const Reason& /*reason*/) override {}
  } listener;
  if (input.empty()) return;
  const transport::Bytes plain = as_bytes(input).subspan(1);
  const noise::Keys& keys = handshake().answer.keys;
  Connection connection([](transport::Bytes) {}, 0, keys, Time(1), {});
  connection.open(listener, {});
  Connection::Buffer buffer;
  expect(!connection.unwrap(as_bytes(input), buffer, {}), "a datagram that is not sealed is ignored");

  std::vector<std::uint8_t> sealed(datagram_overhead + plain.size());
  sealed[0] = as_bytes(input)[0];
  seal(keys.receiving, 0, as_bytes(input).first(1), plain, &sealed[1 + nonce_size]);
  const auto contents = connection.unwrap(sealed, buffer, {});
  expect(contents.has_value() == (sealed.size() <= buffer.size()), "a sealed datagram that fits is opened");
  if (contents) connection.handle(type_of(sealed), *contents, listener, {});
  expect(!connection.unwrap(sealed, buffer, {}), "a replayed datagram is ignored");
}

void read_reason(std::string_view input) {
  const Reason reason = decode_reason(as_bytes(input));
  expect(reason.code == ReasonCode::malformed || std::ranges::equal(encode_reason(reason), as_bytes(input)),
         "a reason is read as it was written");
}

template <class Key>
bool reads_as(std::string_view input) {
  const Result<Key> key = Key::parse(input);
  expect(!key || Key::parse(key->text())->text() == key->text(), "a key is read as it was written");
  return static_cast<bool>(key);
}

void read_key(std::string_view input) {
  const std::array kinds{reads_as<ServerPublicKey>(input), reads_as<ServerSecretKey>(input),
                         reads_as<TicketSecretKey>(input)};
  expect(std::ranges::count(kinds, true) <= 1, "no secret key passes for another kind of key");
}

void read_ticket_text(std::string_view input) {
  const Ticket genuine = genuine_ticket();
  const TicketChecker::Clocks now{genuine.issued};
  TicketChecker checker(ticket_key().public_key(), genuine.server_key, now);
  const auto outcome = checker.admit(input, now);
  const Result<Ticket> claims = read_ticket(input);
  if (!std::holds_alternative<Ticket>(outcome)) return;
  expect(claims && claims->user == genuine.user && claims->data == genuine.data &&
             claims->lifetime == genuine.lifetime && claims->issued == genuine.issued,
         "only what was signed is admitted");
  expect(std::holds_alternative<Reason>(checker.admit(input, now)), "a ticket admits once");
}

void read_address(std::string_view input) {
  const Result<Address> address = Address::parse(input);
  expect(!address || Address::parse(address->text())->port == address->port, "an address is read as it was written");
}

void read_property(std::string_view input) {
  const Result<Property> property = from_bytes<Property>(input);
  expect(!property || *from_bytes<Property>(to_bytes(*property)) == *property, "a value is read as it was written");
}

void read_entity(std::string_view input) {
  const Game game;
  EntityManager entities(game.schema, discard);
  InputArchive archive(input);
  const Result<Entity*> restored = restore(archive, entities);
  expect(entities.size() == (restored ? 1 : 0), "a failed restore leaves nothing behind");
  if (restored)
    expect(static_cast<bool>(from_bytes<SavedEntity>(to_bytes(**restored))), "an entity can be saved again");

  Entity& entity = entities.create();
  entity.set(game.name, "before");
  const std::string before = to_bytes(entity);
  try {
    InputArchive again(input);
    again(entity);
  } catch (const cereal::Exception&) {
    expect(to_bytes(entity) == before, "a failed load changes nothing");
  }
}

void read_structure(std::string_view input) {
  const Result<Tree> tree = from_bytes<Tree>(input);
  if (!tree) return;
  const std::string bytes = to_bytes(*tree);
  const Result<Tree> again = from_bytes<Tree>(bytes);
  expect(again && to_bytes(*again) == bytes, "a struct is read as it was written");
  // A tree that lacks every member takes one byte, and seven with them.
  expect(bytes.size() <= 8 * (input.size() + 1), "nothing is made up but defaults");
}

/// The input is the size of a message's names in one byte, the names, and the values.
void read_message(std::string_view input) {
  if (input.empty()) return;
  const std::string_view names = input.substr(1, as_bytes(input)[0]);
  using messaging::Message;
  const Message message{
      std::make_shared<Message::Body>(Message::Body{std::string(names), std::string(input.substr(1 + names.size()))})};
  Row values;
  try {
    values = message.decode();
  } catch (const cereal::Exception&) {
    return;
  }
  const auto again = Message::encode(message.name(), values, Delivery::reliable, SIZE_MAX, "");
  expect(again && again->decode() == values, "a message is read as it was written");
  expect(static_cast<bool>(detail::unpack<Tree>(values)) == (values.size() == 1 && values[0].value.as<Tree>()),
         "a handler gets what a property would take");
}

void read_inputs(std::string_view input) {
  const std::size_t size = detail::pack_input(Pad{}).size();
  const motion::InputFormat format(detail::layout_of<Pad>());
  const motion::TickInput baseline{format.defaults()};
  const motion::InputSequence::Context context{1, 1, [&](motion::InputNumber) { return &baseline; }};
  for (const motion::TickInput& each : motion::InputSequence::read(input, format, context).inputs) {
    expect(each.bytes.size() == size, "an input is whole");
    expect(std::isfinite(detail::unpack_input<Pad>(each.bytes).walk.x), "an input's floats are finite");
  }
}

void read_input_layout(std::string_view input) {
  const auto translator = motion::InputTranslator::between(detail::layout_of<Pad>().bytes, input);
  expect(!translator || translator->translate(detail::pack_input(Pad{})).size() <= motion::longest_input,
         "no server makes an input too long to send");
}

/// The input is a byte that picks the format, a change of the codebook, and a chunk.
void read_chunk(std::string_view input) {
  static test::TuplePage page = wild_page();  // Reading changes only the newest tuples, on which it does not depend.
  if (input.empty()) return;
  wire::Codebook book(input[0] % 2 == 0 ? wire::ChunkFormat::current : wire::ChunkFormat::first);
  std::optional<test::TuplePage::Reading> reading;
  try {
    InputArchive in(input.substr(1));
    book.load_changes(in, words_of_page);
    reading = page.read(in.rest(), book);
  } catch (const cereal::Exception&) {
    return;
  }
  if (!reading || book.format() == wire::ChunkFormat::first) return;
  const wire::ChunkHeader header(0, reading->header.groups(), false, {});
  const std::string bytes = page.write(header, book);
  const auto again = page.read(bytes, book);
  expect(again && again->size == bytes.size() && page.write(header, book) == bytes,
         "a chunk is read as it was written, whatever the predictors");
}

constexpr std::array readers{read_datagram,  read_noise_hello, read_noise_welcome, read_sealed,       read_reason,
                             read_key,       read_ticket_text, read_address,       read_property,     read_entity,
                             read_structure, read_message,     read_inputs,        read_input_layout, read_chunk};
static_assert(readers.size() == static_cast<std::size_t>(Format::count));

}  // namespace
}  // namespace tandem::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tandem::fuzz;
  if (size != 0) readers[data[0] % readers.size()](text_of(data + 1, size - 1));
  return 0;
}
