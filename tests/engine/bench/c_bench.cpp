// Times what a game does for each entity or message, in C++ and in C. Usage: tandem-c-bench [ENTITIES...]
// The benchmarks of the C#, Godot and web bindings take the same steps.

#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <stdexcept>

#include <tandem/tandem.h>
#include <tandem/motion.hpp>
#include <tandem/recording.hpp>
#include <tandem/tandem.hpp>

#include "bench/cells.hpp"
#include "bench/timing.hpp"

namespace {

using tandem::EntityId;
using tandem::Vec3;

constexpr const char* address = "127.0.0.1:7777";

void require(bool holds) {
  if (!holds) throw std::runtime_error("a call failed, or a mirror is wrong");
}
void must(tandem_status status) { require(status == TANDEM_OK); }

/// What the two sides share with their trial.
struct Tally {
  std::vector<tandem_entity> ids;
  std::size_t heard = 0;  // Of spawns, confirmations, removals, events and replies.
  int steps = 0;          // Of the simulation.
  tandem_entity player = 0;
  bool fires = false;  // The player's input. It spawns a spark for each of `ids`, which rides on the player.
};

struct CppSide : Tally {
  CppSide() {
    view.add(position);
    view.on_created([this](const tandem::Entity&) { ++heard; });
    view.on_destroyed([this](const tandem::Entity&, tandem::Removal) { ++heard; });
    view.on(hit, [this](int damage) { heard += damage; });
    server.messages().on(price, [this](const tandem::Request&, int, const tandem::Responder<int>& respond) {
      waiting.push_back(respond);
    });
    require(server.listen(address) && client.connect(address));
  }

  tandem_entity create() {
    tandem::Entity& entity = server.entities().create("ball");
    entity.set(position, Vec3{});
    return entity.id().value();
  }
  void destroy(tandem_entity id) { server.entities().destroy(EntityId(id)); }
  void set(const std::vector<Vec3>& values) {
    for (std::size_t i = 0; i < ids.size(); ++i) server.entities().find(EntityId(ids[i]))->set(position, values[i]);
  }
  void get(std::vector<Vec3>& values) {
    for (std::size_t i = 0; i < ids.size(); ++i) values[i] = view.get(*view.find(EntityId(ids[i])), position);
  }
  void write(const std::vector<Vec3>& values) { set(values); }
  void read(std::vector<Vec3>& values) { get(values); }
  void roll(tandem::Step& step) {
    ++steps;
    for (tandem::Entity* ball : step.entities()) ball->set(position, {0, ball->get(position).y + 1, 0});
  }
  void simulate() { simulator.step(); }
  void set_list(const std::vector<int>& items) {
    server.entities().find(EntityId(ids[0]))->set(list, tandem::List<int>(items));
  }
  void send(tandem_entity id) { server.messages().send(tandem::To::viewers_of(EntityId(id)), hit, 1); }
  void ask() {
    client.messages().ask(price, 1, {}, [this](const tandem::Result<int>& gold) { heard += *gold; });
  }
  void record() { recorder.emplace(*tandem::Recorder::keep_last(server, std::chrono::seconds(10))); }
  void replay() {
    tandem::Replay replay(schema);
    require(replay.open(*recorder) && replay.advance(std::chrono::seconds(10)) &&
            replay.entities().size() == ids.size());
    recorder.reset();
  }
  void steer() {
    player = create();
    inputs.emplace(server, controls).give(*server.entities().find(EntityId(player)), client.id());
    prediction.emplace(client, controls).on_confirmed([this](const tandem::Entity&, EntityId) { ++heard; });
    view.add(*prediction);
  }
  void fire(tandem::Entity& self, tandem::Step& step) const {
    if (self.get(has_fired)) return;
    self.set(has_fired, true);
    for (std::size_t i = 0; i < ids.size(); ++i) require(bool(step.attach(step.spawn("spark", self), self.id())));
  }
  void push(float x) { server.entities().find(EntityId(player))->set(position, {x, 0, 0}); }
  void serve() {
    server.poll();
    if (inputs) inputs->apply(), simulate();
    for (const auto& respond : std::exchange(waiting, {})) respond(1);
    server.tick();
    network.advance(std::chrono::milliseconds(20));
  }
  void poll() {
    client.poll();
    if (prediction) prediction->update(fires, view.moment());
    view.update();
  }

  tandem::Schema schema;
  tandem::Key<Vec3> position = schema.add<Vec3>("position", {.precision = 0.01});
  tandem::Key<tandem::List<int>> list = schema.add<tandem::List<int>>("list");
  tandem::Key<bool> has_fired = schema.add<bool>("has_fired");
  tandem::Key<EntityId> parent = schema.allow_attachment(position);
  tandem::Event<int> hit{"hit"};
  tandem::Command<int, int> price{"price"};
  tandem::Controls<bool> controls{schema, "fire", [this](tandem::Entity& self, bool is_down, tandem::Step& step) {
                                    if (is_down) fire(self, step);
                                  }};
  tandem::Simulation simulation{schema, {"ball"}, [this](tandem::Step& step) { roll(step); }, controls};
  tandem::MemoryNetwork network;
  tandem::Server server{schema, {.tick_rate = 50, .network = &network}};
  tandem::Simulator simulator{server, simulation};
  tandem::Client client{schema, {.network = &network}};
  tandem::Interpolation view{client};
  std::optional<tandem::Recorder> recorder;
  std::optional<tandem::Inputs<bool>> inputs;
  std::optional<tandem::Prediction<bool>> prediction;
  std::vector<tandem::Responder<int>> waiting;
};

struct CSide : Tally {
  CSide() {
    tandem_handle simulation = 0;
    const char* const ball = "ball";
    const tandem_property_info position_info{.name = "position", .precision = 0.01, .kind = TANDEM_VEC3};
    const tandem_property_info list_info{.name = "list", .kind = TANDEM_LIST, .element = TANDEM_INT32};
    const tandem_property_info has_fired_info{.name = "has_fired", .kind = TANDEM_BOOL};
    const tandem_input_field trigger{.default_value = {TANDEM_BOOL}};
    const auto on_input = [](void* side, const tandem_step* step) {
      if (step->input[0].as.boolean != 0) static_cast<CSide*>(side)->fire(step->world, step->entity);
    };
    const auto on_step = [](void* side, const tandem_step* step) { static_cast<CSide*>(side)->roll(step->world); };
    const auto on_price = [](void* user, const tandem_notice*) {
      auto* side = static_cast<CSide*>(user);
      must(tandem_defer(side->context, &side->waiting.emplace_back()));
    };
    const tandem_controls_info controls_info{
        .name = "fire", .fields = &trigger, .field_count = 1, .step = on_input, .user = this};
    const tandem_simulation_info simulation_info{
        .types = &ball, .controls = &controls, .type_count = 1, .controls_count = 1, .step = on_step, .user = this};
    must(tandem_schema_create(context, &schema));
    must(tandem_schema_add(context, schema, &position_info, &position));
    must(tandem_schema_add(context, schema, &list_info, &list));
    must(tandem_schema_add(context, schema, &has_fired_info, &has_fired));
    must(tandem_schema_allow_attachment(context, schema, position, 0, &parent));
    must(tandem_controls_create(context, schema, &controls_info, &controls));
    must(tandem_simulation_create(context, schema, &simulation_info, &simulation));
    must(tandem_network_create(context, 0, 0, &network));
    const tandem_server_options server_options{.network = network, .tick_rate = 50};
    const tandem_client_options client_options{.network = network};
    must(tandem_server_create(context, schema, &server_options, &server));
    must(tandem_simulator_create(context, server, simulation, &simulator));
    must(tandem_server_handle(context, server, "price", 0, on_price, this));
    must(tandem_client_create(context, schema, &client_options, &client));
    must(tandem_view_create(context, client, nullptr, 0, &view));
    must(tandem_view_add(context, view, position, nullptr));
    must(tandem_client_subscribe(context, view, "hit"));
    must(tandem_server_listen(context, server, address, nullptr));
    must(tandem_client_connect(context, client, address, nullptr));
  }

  tandem_entity create() const {
    const tandem_field field{"position", {TANDEM_VEC3, 0, {.vector = {}}}};
    tandem_entity id = 0;
    must(tandem_create(context, server, "ball", &field, 1, &id));
    return id;
  }
  void destroy(tandem_entity id) const { must(tandem_destroy(context, server, id)); }
  void set(const std::vector<Vec3>& values) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const tandem_value value{TANDEM_VEC3, 0, {.vector = {values[i].x, values[i].y, values[i].z}}};
      must(tandem_set(context, server, ids[i], position, &value));
    }
  }
  void get(std::vector<Vec3>& values) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      tandem_value value;
      must(tandem_get(context, view, ids[i], position, &value));
      values[i] = {value.as.vector[0], value.as.vector[1], value.as.vector[2]};
    }
  }
  void write(const std::vector<Vec3>& values) {
    must(tandem_write(context, server, position, TANDEM_VEC3, ids.data(), ids.size(), values.data()));
  }
  void read(std::vector<Vec3>& values) {
    must(tandem_read(context, view, position, TANDEM_VEC3, ids.data(), ids.size(), values.data(), nullptr));
  }
  void roll(tandem_handle world) {
    ++steps;
    std::size_t count = 0;
    balls.resize(ids.size() + 1);
    must(tandem_list(context, world, nullptr, 0, balls.data(), balls.size(), &count));
    for (const tandem_entity id : std::span(balls).first(count)) {
      tandem_value value;
      must(tandem_get(context, world, id, position, &value));
      value.as.vector[1] += 1;
      must(tandem_set(context, world, id, position, &value));
    }
  }
  void simulate() const { must(tandem_simulator_step(context, simulator)); }
  void set_list(const std::vector<int>& items) const {
    std::vector<tandem_value> values(items.size());
    std::ranges::transform(items, values.begin(), [](int item) {
      return tandem_value{TANDEM_INT32, 0, {.int32 = item}};
    });
    const tandem_value whole{TANDEM_LIST, static_cast<std::uint32_t>(values.size()), {.items = values.data()}};
    must(tandem_set(context, server, ids[0], list, &whole));
  }
  void send(tandem_entity id) const {
    const tandem_message event{"hit", &one, 1, TANDEM_RELIABLE};
    must(tandem_server_send(context, server, &event, TANDEM_TO_VIEWERS, id));
  }
  void ask() const {
    const tandem_message command{"price", &one, 1, TANDEM_RELIABLE};
    must(tandem_client_ask(context, client, &command, 0, 0));
  }
  void record() {
    const tandem_field length{"keep_last_ms", {TANDEM_INT32, 0, {.int32 = 10'000}}};
    must(tandem_recorder_create(context, server, nullptr, &length, 1, &recorder));
  }
  void replay() const {
    tandem_handle replay = 0;
    std::size_t count = 0;
    must(tandem_replay_create(context, schema, nullptr, 0, &replay));
    must(tandem_replay_open_recorder(context, replay, recorder));
    must(tandem_replay_advance(context, replay, 10));
    must(tandem_poll(context, replay, nullptr, nullptr));
    must(tandem_list(context, replay, nullptr, 0, nullptr, 0, &count));
    require(count == ids.size());
    must(tandem_release(context, replay));
    must(tandem_release(context, recorder));
  }
  void steer() {
    tandem_client_info info{};
    player = create();
    must(tandem_client_describe(context, client, &info));
    must(tandem_inputs_create(context, server, controls, nullptr, 0, &inputs));
    must(tandem_inputs_give(context, inputs, player, info.id));
    must(tandem_prediction_create(context, client, controls, nullptr, 0, &prediction));
    must(tandem_view_add_prediction(context, view, prediction));
  }
  void fire(tandem_handle world, tandem_entity self) const {
    tandem_value value;
    must(tandem_get(context, world, self, has_fired, &value));
    if (value.kind != TANDEM_NONE) return;
    value = {TANDEM_BOOL, 0, {.boolean = 1}};
    must(tandem_set(context, world, self, has_fired, &value));
    for (std::size_t i = 0; i < ids.size(); ++i) {
      tandem_entity spark = 0;
      must(tandem_step_spawn(context, world, "spark", self, &spark));
      must(tandem_step_attach(context, world, spark, self));
    }
  }
  void push(float x) const {
    const tandem_value value{TANDEM_VEC3, 0, {.vector = {x, 0, 0}}};
    must(tandem_set(context, server, player, position, &value));
  }
  void serve() {
    must(tandem_poll(context, server, nullptr, nullptr));
    if (inputs != 0) must(tandem_inputs_apply(context, inputs, nullptr, nullptr)), simulate();
    for (const tandem_handle responder : std::exchange(waiting, {}))
      must(tandem_reply_later(context, responder, &one, 1));
    must(tandem_server_tick(context, server));
    must(tandem_network_advance(context, network, 20));
  }
  void poll() {
    const tandem_notice* notices = nullptr;
    std::size_t count = 0;
    must(tandem_poll(context, client, &notices, &count));
    for (std::size_t i = 0; i < count; ++i) heard += notices[i].type == TANDEM_ON_REPLY && notices[i].code == TANDEM_OK;
    const tandem_value input{TANDEM_BOOL, 0, {.boolean = fires}};
    if (prediction != 0) must(tandem_prediction_update(context, prediction, &input, 1, view, nullptr));
    must(tandem_poll(context, view, &notices, &count));
    heard += count;
  }

  std::unique_ptr<tandem_context, decltype(&tandem_close)> owner{tandem_open(TANDEM_ABI_VERSION), tandem_close};
  tandem_context* context = owner.get();
  tandem_handle schema = 0, controls = 0, network = 0, server = 0, simulator = 0, client = 0, view = 0;
  tandem_handle recorder = 0, inputs = 0, prediction = 0;
  tandem_property position = 0, list = 0, has_fired = 0, parent = 0;
  tandem_field one{"", {TANDEM_INT32, 0, {.int32 = 1}}};
  std::vector<tandem_handle> waiting;
  std::vector<tandem_entity> balls;
};

using Times = std::map<std::string, bench::Samples>;

/// Takes one side through the steps, and keeps the time of each.
template <class Side>
class Trial {
 public:
  Trial(std::size_t count, Times& times) : count_(count), times_(times) {
    side_.ids.resize(count);
    settle();
  }

  void play_round() {
    time("create", [&] { std::ranges::generate(side_.ids, [&] { return side_.create(); }); });
    hear_all("spawn");
    side_.record();
    move();
    times_["replay"].add(bench::cpu_ms([&] { side_.replay(); }) / frames);
    time("send", [&] { std::ranges::for_each(side_.ids, [&](auto id) { side_.send(id); }); });
    hear_all("event");
    hear_all("ask", bench::cpu_ms([&] { std::ranges::for_each(side_.ids, [&](auto) { side_.ask(); }); }));
    times_["answer"].add(serving_ms_);
    time("step", [&] { side_.simulate(); });

    std::vector<int> items(count_);
    std::iota(items.begin(), items.end(), 0);
    side_.set_list(items);
    side_.serve();
    items[count_ / 2] = -1;
    time("list", [&] { side_.set_list(items); });
    for (const auto id : side_.ids) side_.destroy(id);
    hear_all("removal");
  }

  /// It is the last round, since it leaves its entities.
  void predict() {
    side_.steer();
    settle();
    side_.fires = true;
    hear_all("fire", 0, 2);
    std::ranges::generate(side_.ids, [&] { return side_.create(); });
    hear_all("join");
    for (int frame = 1; frame <= frames; ++frame) {
      side_.push(static_cast<float>(frame));
      side_.serve();
      side_.steps = 0;
      const double ms = bench::cpu_ms([&] { side_.poll(); });
      if (side_.steps > 1) times_["rollback"].add(ms / side_.steps);
    }
  }

 private:
  static constexpr int frames = 20;

  void settle() {
    for (int tick = 0; tick < 30; ++tick) side_.serve(), side_.poll();
  }
  void time(const char* step, const std::function<void()>& work) { times_[step].add(bench::cpu_ms(work)); }

  /// Plays until the client has heard of so many things for each entity, and keeps the client's time.
  void hear_all(const char* step, double client_ms = 0, std::size_t each = 1) {
    serving_ms_ = 0;
    side_.heard = 0;
    for (int tick = 0; side_.heard != each * count_; ++tick) {
      require(tick < 1000);
      serving_ms_ += bench::cpu_ms([&] { side_.serve(); });
      client_ms += bench::cpu_ms([&] { side_.poll(); });
    }
    times_[step].add(client_ms);
  }

  void move() {
    std::vector<Vec3> places(count_);
    std::vector<Vec3> drawn(count_);
    for (int frame = 1; frame <= frames; ++frame) {
      const bool bulk = frame % 2 == 1;  // One way in each frame, so that neither warms the cache for the other.
      for (Vec3& place : places) place.x += 1;
      time(bulk ? "write" : "set", [&] { bulk ? side_.write(places) : side_.set(places); });
      side_.serve();
      time("receive", [&] { side_.poll(); });
      time(bulk ? "read" : "get", [&] { bulk ? side_.read(drawn) : side_.get(drawn); });
    }
    require(std::ranges::all_of(drawn, [](Vec3 at) { return at.x > 0 && at.x < frames; }));
  }

  std::size_t count_;
  Side side_;
  Times& times_;
  double serving_ms_ = 0;
};

template <class Side>
void measure(const char* language, std::size_t count) {
  Times times;
  for (int game = 0; game < (count < 10'000 ? 3 : 1); ++game) {
    Trial<Side> trial(count, times);
    for (int round = 0; round < 3; ++round) trial.play_round();
    trial.predict();
  }
  require(times.contains("rollback"));
  for (const auto& [step, samples] : times)
    bench::print_cell("bindings", step, language, {samples.median() * 1e6 / static_cast<double>(count)});
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::size_t> sizes{100, 1000, 10'000};
  if (argc > 1) sizes.clear();
  for (int i = 1; i < argc; ++i) sizes.push_back(std::stoul(argv[i]));
  for (const std::size_t size : sizes) {
    measure<CppSide>("C++", size);
    measure<CSide>("C", size);
  }
}
