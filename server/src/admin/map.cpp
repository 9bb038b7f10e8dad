#include <cmath>

#include "admin/filter.hpp"

namespace tandem::dedicated::admin {
namespace {

struct Point {
  double x, y;
};

struct Box {
  static constexpr double huge = 1e300;
  bool holds(Point point) const { return point.x >= left && point.x <= right && point.y >= bottom && point.y <= top; }
  void include(Point point) {
    *this = {std::min(left, point.x), std::min(bottom, point.y), std::max(right, point.x), std::max(top, point.y)};
  }
  double left = huge, bottom = huge, right = -huge, top = -huge;
};

/// Finds an entity on a plane: by a vector named `position`, or by two numbers named `x` and `y`.
class Locator {
 public:
  Locator(const Schema& schema, const Viewer& viewer, const ApiCall& call)
      : viewer_(viewer), use_z_(call.text("plane", "xy") == "xz") {
    if (!use_z_ && call.text("plane", "xy") != "xy") throw HttpError{400, "plane must be xy or xz"};
    const std::string name = call.text("position", "position");
    const PropertyInfo* x = schema.find(call.text("x"));
    const PropertyInfo* y = schema.find(call.text("y"));
    if (x != nullptr && y != nullptr && is_number(x->kind) && is_number(y->kind)) {
      x_ = x->id;
      y_ = y->id;
    } else if (const auto vec3 = schema.find<Vec3>(name); vec3 && !call.parameters.contains("x")) {
      vec3_ = *vec3;
    } else if (const auto dvec3 = schema.find<DVec3>(name); dvec3 && !call.parameters.contains("x")) {
      dvec3_ = *dvec3;
    } else if (const auto vec2 = schema.find<Vec2>(name); vec2 && !call.parameters.contains("x")) {
      vec2_ = *vec2;
    } else {
      throw HttpError{400, "position must name a vec2, vec3 or dvec3 property, or x and y two numbers"};
    }
  }

  /// NaN for an entity with no position that the viewer knows of.
  Point operator()(const Entity& entity) const {
    const auto on_plane = [this](const auto& place) { return Point{place.x, use_z_ ? place.z : place.y}; };
    if (vec3_ && viewer_.sees(entity, vec3_)) return on_plane(entity.in_world(vec3_));
    if (dvec3_ && viewer_.sees(entity, dvec3_)) return on_plane(entity.in_world(dvec3_));
    if (vec2_ && viewer_.sees(entity, vec2_)) return {entity.in_world(vec2_).x, entity.in_world(vec2_).y};
    if (x_ && viewer_.sees(entity, x_) && viewer_.sees(entity, y_))
      return {number_in(entity.get(x_)), number_in(entity.get(y_))};
    return {std::nan(""), 0};
  }

 private:
  Viewer viewer_;
  bool use_z_;
  Key<Vec3> vec3_;
  Key<DVec3> dvec3_;
  Key<Vec2> vec2_;
  PropertyId x_, y_;
};

/// Collects the entities in a box: one dot each while they are few, and otherwise counts on a grid, so the reply is
/// small for any world. Types are kept as pointers to their names, which last as long as the schema.
class MapBuilder {
 public:
  explicit MapBuilder(const ApiCall& call)
      : box_{edge(call, "left", -1e9), edge(call, "bottom", -1e9), edge(call, "right", 1e9), edge(call, "top", 1e9)},
        columns_(call.number<std::size_t>("columns", 64, 1, 256)),
        rows_(call.number<std::size_t>("rows", 64, 1, 256)),
        cells_(columns_ * rows_) {
    if (!(box_.left < box_.right && box_.bottom < box_.top)) throw HttpError{400, "the box is empty"};
    dots_.reserve(most_dots);
  }

  void add(const Entity& entity, Point point) {
    if (!(std::abs(point.x) < Box::huge && std::abs(point.y) < Box::huge)) return;
    bounds_.include(point);
    if (!box_.holds(point)) return;
    if (++in_box_ <= most_dots) dots_.push_back({entity.id(), point, &entity.type(), entity.owner()});
    const std::size_t column = place(point.x, box_.left, box_.right, columns_);
    cells_[place(point.y, box_.bottom, box_.top, rows_) * columns_ + column].add(&entity.type());
  }

  std::string text() const {
    const bool is_crowded = in_box_ > most_dots;
    const Json bounds =
        bounds_.left <= bounds_.right ? Json{bounds_.left, bounds_.bottom, bounds_.right, bounds_.top} : Json();
    return R"({"in_box":)" + std::to_string(in_box_) + R"(,"bounds":)" + text_of(bounds) + R"(,"dots":)" +
           (is_crowded ? "[]" : dots_as_text()) + R"(,"cells":)" + (is_crowded ? cells_as_text() : "[]") + "}";
  }

 private:
  static constexpr std::size_t most_dots = 4000;

  struct Dot {
    EntityId id;
    Point point;
    const std::string* type;
    ClientId owner;
  };

  /// One square of the grid. The Boyer-Moore majority vote finds its main type, if it has one, in constant space.
  struct Cell {
    void add(const std::string* voted) {
      ++count;
      if (lead == 0) type = voted;
      lead += type == voted ? 1 : -1;
    }
    const std::string* type = nullptr;
    std::uint32_t count = 0;
    std::int32_t lead = 0;
  };

  std::string dots_as_text() const {
    Json dots = Json::array();
    for (const auto& [id, point, type, owner] : dots_)
      dots.push_back({std::to_string(id.value()), point.x, point.y, *type, owner.value()});
    return text_of(dots);
  }

  /// A Json array for each of thousands of cells would take longer than scanning the world.
  std::string cells_as_text() const {
    std::map<const std::string*, std::string> quoted;
    std::string text = "[";
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (cells_[i].count == 0) continue;
      std::string& type = quoted[cells_[i].type];
      if (type.empty()) type = text_of(*cells_[i].type);
      text += text.size() == 1 ? "[" : ",[";
      for (const std::size_t number : {i % columns_, i / columns_, std::size_t{cells_[i].count}})
        text.append(std::to_string(number)).push_back(',');
      text.append(type).push_back(']');
    }
    return text + ']';
  }

  static double edge(const ApiCall& call, const std::string& name, double otherwise) {
    return call.number(name, otherwise, -Box::huge, Box::huge);
  }
  static std::size_t place(double value, double from, double to, std::size_t parts) {
    return std::min(static_cast<std::size_t>((value - from) / (to - from) * static_cast<double>(parts)), parts - 1);
  }

  Box box_;
  Box bounds_;
  std::size_t columns_, rows_;
  std::vector<Cell> cells_;
  std::vector<Dot> dots_;
  std::size_t in_box_ = 0;
};

}  // namespace

std::string draw_map(Context& context, const ApiCall& call) {
  const Filter filter(context, call);
  MapBuilder map(call);
  std::optional<Locator> locate;
  on_main_thread(context, [&] { locate.emplace(context.server.entities().schema(), filter.viewer(), call); });
  scan(context, [&](const Entity& entity) {
    if (filter.admits(entity)) map.add(entity, (*locate)(entity));
  });
  return map.text();
}

}  // namespace tandem::dedicated::admin
