// Writes the inputs that the fuzz targets start from. Sessions are recorded anew, so they follow the protocol.

#include <filesystem>
#include <fstream>

#include <tandem/cereal.hpp>

#include "endpoint/protocol.hpp"
#include "fuzz/formats.hpp"
#include "fuzz/scene.hpp"
#include "fuzz/script.hpp"
#include "messaging/message.hpp"
#include "motion/input_sequence.hpp"
#include "transport/reasons.hpp"
#include "transport/udp/enet_datagram.hpp"

namespace tandem::fuzz {
namespace {

using namespace std::chrono_literals;
using endpoint::as_text;

class Corpus {
 public:
  explicit Corpus(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::filesystem::remove_all(folder_);
    std::filesystem::create_directories(folder_);
  }

  void add(std::string_view input) {
    std::ofstream file(folder_ / std::to_string(++count_), std::ios::binary);
    expect(static_cast<bool>(file << input << std::flush), "the seeds can be written");
  }
  void add(Format format, std::string_view input) { add(static_cast<char>(format) + std::string(input)); }

 private:
  std::filesystem::path folder_;
  int count_ = 0;
};

enum class Mishap : std::uint8_t { none, loss, desync, lost_link };

/// Records the second client of a scene, in both directions.
void record(unsigned variant, Mishap mishap, Corpus& for_client, Corpus& for_server) {
  Scene scene(variant);
  const ClientOptions options{.network = &scene.network, .log = discard};
  Client first(scene.schema, options);
  Client second(scene.schema, options);
  Prediction<Pad> prediction(second, scene.controls);
  Script down{static_cast<std::uint8_t>(mishap)};
  Script up{static_cast<std::uint8_t>(variant)};
  int datagrams = 0;
  scene.network.set_tap([&](MemoryNetwork::Datagram& datagram) {
    if (datagram.link == 0) return;
    datagram.drop = mishap == Mishap::loss && ++datagrams % 5 == 0;
    const std::size_t name = as_text(datagram.bytes).find("grunt");
    if (mishap == Mishap::desync && scene.server.current_tick() < 4 && name != std::string::npos)
      ++datagram.bytes[name];
    Script& script = datagram.direction == Direction::to_client ? down : up;
    if (!datagram.drop) script.steps.push_back({Move::send, std::string(as_text(datagram.bytes))});
  });

  first.connect(address);
  second.connect(address);
  for (int tick = 0; tick < (mishap == Mishap::none ? 12 : 24); ++tick) {
    scene.change_world();
    scene.tick();
    if (Entity* own = second.entities().find(EntityId(1)); own != nullptr && tick % 3 == 0) {
      own->set(scene.aim, Vec2{1, static_cast<float>(tick)});
      second.messages().ask(scene.order, {{"path", List<float>{1, 2}}}, EntityId(2), [](const Result<Row>&) {});
      second.messages().send(Command<>{scene.order.name, Delivery::unreliable}, {{"tick", tick}});
      own->set(scene.garden, grown_tree(tick));
      second.messages().ask(scene.plant, grown_tree(tick), EntityId(2), [](const Result<Tree>&) {});
    }
    first.poll();
    second.poll();
    prediction.update({{static_cast<float>(tick), 1}, tick % 2 == 0, 3});
    for (Script* script : {&down, &up}) {
      if (script->steps.empty() || script->steps.back().move != Move::send) script->steps.emplace_back();
      script->steps.back().move = Move::send_and_tick;
    }
  }
  expect(second.state() == ClientState::connected, "the recorded client stays");
  expect(second.stats().desyncs == (mishap == Mishap::desync ? 1 : 0), "only a corrupted mirror is synced afresh");

  if (mishap == Mishap::lost_link) {
    const Step welcome = *std::ranges::find_if(down.steps, [](const Step& step) { return !step.bytes.empty(); });
    down.steps.insert(down.steps.end() - 6, {{Move::lose_link}, welcome});
    up.steps.insert(up.steps.end() - 6, {Move::lose_link});
    for (Script* script : {&down, &up}) script->steps.push_back({Move::close, "\3\1farewell"});
  }
  for_client.add(down.write());
  for_server.add(up.write());
  scene.network.set_tap({});
}

template <class Command>
std::string bytes_of(const Command& command) {
  return {reinterpret_cast<const char*>(&command), sizeof command};
}

void add_datagrams(Corpus& corpus) {
  constexpr enet_uint8 reliable = ENET_PROTOCOL_COMMAND_FLAG_ACKNOWLEDGE;
  constexpr enet_uint8 unsequenced = ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED;
  const enet_uint32 mtu = ENET_HOST_TO_NET_32(transport::mtu);
  const enet_uint32 channels = ENET_HOST_TO_NET_32(transport::datagram_types);
  const std::string message = bytes_of(ENetProtocolSendUnsequenced{
                                  {ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED | unsequenced}, 1, ENET_HOST_TO_NET_16(5)}) +
                              "hello";
  for (const std::string& commands : {
           bytes_of(ENetProtocolConnect{
               .header{ENET_PROTOCOL_COMMAND_CONNECT | reliable}, .mtu = mtu, .channelCount = channels}),
           bytes_of(ENetProtocolVerifyConnect{
               .header{ENET_PROTOCOL_COMMAND_VERIFY_CONNECT | reliable}, .mtu = mtu, .channelCount = channels}),
           bytes_of(ENetProtocolAcknowledge{{ENET_PROTOCOL_COMMAND_ACKNOWLEDGE}}) + message,
           message + message,
       }) {
    const std::string datagram = "\x8f\xff\1\1" + commands;
    expect(transport::EnetDatagram::parse(endpoint::as_bytes(datagram)).has_value(), "the seed is a datagram");
    corpus.add(Format::datagram, datagram);
  }
}

// Sessions are too short for the server to learn predictors, so these have every kind of term and feature.
void add_chunks(Corpus& corpus) {
  using namespace wire;
  using wire::Signal;
  using FeatureKind = Feature::Kind;
  Codebook book;
  book.replace(1, 1,
               {{{Signal::short_step}, {Signal::long_step, -1}, {Signal::change, -1}},
                {FeatureKind::roughness},
                {FeatureKind::fraction}});
  book.replace(2, 1, {{{Signal::value, 1}, {Signal::miss, -2, 1}}, {FeatureKind::miss, -1}});
  book.replace(6, 1, {{{Signal::unit_part}, {Signal::step, -1, -2}}, {FeatureKind::expected}});
  book.replace(6, 1, 0, std::make_shared<const Code>(Code::initial().weights(), false));
  std::string start(1, '\0');
  OutputArchive out(start);
  book.save_changes(out, Codebook());

  test::TuplePage page = wild_page();
  const Baseline usual{1, Baseline::usual_spans};
  const Reference last = page.references[(page.now - 1) % history_ticks];
  const std::array<BaselineGroup, 4> mixed{{{0xf0, usual}, {1, usual.cut_to(1)}, {2, {5, {2, 9}}}, {1ULL << 63, {}}}};
  for (const ChunkHeader& header : {ChunkHeader(0, mixed, false, {}),
                                    ChunkHeader(1, std::array{BaselineGroup{last.indexes ^ 4, usual}}, true, last)})
    corpus.add(Format::chunk, start + page.write(header, book));
  corpus.add(Format::chunk, std::string("\1\0\x4d\x2f\xf6\xdd\xfe\xdc\x01\xce", 10));
}

void add_formats(Corpus& corpus) {
  add_datagrams(corpus);
  add_chunks(corpus);
  const Handshake handshake;
  corpus.add(Format::noise_hello, as_text(handshake.hello));
  corpus.add(Format::noise_welcome, as_text(handshake.answer.response));
  const auto reason = transport::encode_reason({ReasonCode::kicked, "gone fishing \xf0\x9f\x90\x9f"});
  corpus.add(Format::reason, as_text(reason));
  corpus.add(Format::sealed, static_cast<char>(transport::DatagramType::close) + std::string(as_text(reason)));
  for (const std::string& key : {server_key().text(), server_key().public_key().text(), ticket_key().text()})
    corpus.add(Format::key, key);
  corpus.add(Format::ticket, *mint_ticket(ticket_key(), genuine_ticket()));
  corpus.add(Format::address, address);

  Scene scene(0);
  for (int i = 0; i < 4; ++i) scene.change_world();
  for (const Entity& entity : scene.server.entities()) {
    corpus.add(Format::entity, to_bytes(entity));
    for (const NamedValue& named : entity.properties()) corpus.add(Format::property, to_bytes(named.value));
  }
  corpus.add(Format::structure, to_bytes(grown_tree(1)));
  std::string unsized;
  OutputArchive{unsized}(grown_tree(1));
  corpus.add(Format::structure, unsized);
  for (const Row& body : {Row{{"", grown_tree(1)}}, Row{{"path", List<float>{1, 2}}, {"to", EntityId(2)}}}) {
    const auto encoded = messaging::Message::encode("plant", body, Delivery::reliable, SIZE_MAX, "")->body;
    corpus.add(Format::message, static_cast<char>(encoded->names.size()) + encoded->names + encoded->values);
  }
  const std::string jump = detail::pack_input(Pad{{1, 0}, true});
  motion::InputSequence run{1, {{jump, 1.5}, {jump, 2.5}, {detail::pack_input(Pad{}), 3}}};
  corpus.add(Format::inputs, run.take_command(motion::InputFormat(detail::layout_of<Pad>())));
  corpus.add(Format::input_layout, scene.controls.raw().layout.bytes);
}

}  // namespace
}  // namespace tandem::fuzz

int main(int argc, char** argv) {
  using namespace tandem::fuzz;
  if (argc != 2) {
    std::fputs("Usage: fuzz-seeds FOLDER\nReplaces client-seeds, server-seeds and formats-seeds in it.\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  Corpus client(folder / "client-seeds");
  Corpus server(folder / "server-seeds");
  Corpus formats(folder / "formats-seeds");
  for (const Mishap mishap : {Mishap::none, Mishap::loss, Mishap::desync, Mishap::lost_link}) {
    for (const unsigned variant : {0U, Scene::watches, Scene::large_values}) record(variant, mishap, client, server);
  }
  record(Scene::crowd, Mishap::none, client, server);
  record(Scene::crowd | Scene::watches | Scene::tight_budget, Mishap::loss, client, server);
  add_formats(formats);
}
