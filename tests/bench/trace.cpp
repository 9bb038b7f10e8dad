// Plays a recording to one client. Like a game that does not track its changes, it sets every value on every tick.
#include <cmath>

#include "recording.hpp"
#include "workload.hpp"

namespace bench {
namespace {

class Trace final : public Workload {
 public:
  explicit Trace(Recording recording)
      : Workload(recording.entities, 1, recording.tick_rate), frames_(std::move(recording.frames)) {
    for (const Recording::Column& column : recording.columns) {
      Field field{column.precision};
      if (field.is_real())
        field.real = schema.add<double>(column.name, {.precision = column.precision, .wrap = column.wrap});
      else
        field.whole = schema.add<std::int64_t>(column.name, {.wrap = column.wrap});
      fields_.push_back(field);
    }
  }

  bool advance() override {
    if (truth.tick() == frames_.size()) return false;
    truth.begin_tick();
    spawned.clear();
    for (const Index index : frame().despawned) truth.remove(index);
    const std::int64_t* steps = frame().steps.data();
    for (const Index index : frame().live) {
      if (index == seen_) spawned.push_back(seen_++);
      Fingerprint print;
      for (std::size_t field = 0; field < fields_.size(); ++field) print.add(*steps++);
      truth.put(index, print);
    }
    return true;
  }

  void apply(tandem::EntityManager& world) override {
    for (const Index index : frame().despawned) world.destroy(entities[index]->id());
    for (const Index index : spawned) entities[index] = &world.create();
    const std::int64_t* steps = frame().steps.data();
    for (const Index index : frame().live)
      for (const Field& field : fields_) field.write(*entities[index], *steps++);
  }

  Fingerprint read(const tandem::Entity& mirrored) const override {
    Fingerprint print;
    for (const Field& field : fields_) {
      if (!(field.is_real() ? mirrored.has(field.real) : mirrored.has(field.whole))) return {};
      print.add(field.read(mirrored));
    }
    return print;
  }

 private:
  struct Field {
    double precision;
    tandem::Key<double> real;
    tandem::Key<std::int64_t> whole;

    bool is_real() const { return precision > 0; }

    void write(tandem::Entity& entity, std::int64_t steps) const {
      if (is_real())
        entity.set(real, static_cast<double>(steps) * precision);
      else
        entity.set(whole, steps);
    }
    std::int64_t read(const tandem::Entity& entity) const {
      return is_real() ? std::llround(entity.get(real) / precision) : entity.get(whole);
    }
  };

  const Recording::Frame& frame() const { return frames_[truth.tick() - 1]; }

  std::vector<Recording::Frame> frames_;
  std::vector<Field> fields_;
  Index seen_ = 0;
};

}  // namespace

std::unique_ptr<Workload> load_trace(const std::string& csv_path) {
  return std::make_unique<Trace>(read_recording(csv_path));
}

}  // namespace bench
