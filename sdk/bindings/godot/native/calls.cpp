#include "calls.hpp"

#include <algorithm>
#include <functional>
#include <thread>
#include <tuple>

#include "from_c.hpp"
#include "to_c.hpp"

namespace tandem::godot {
namespace {

tandem_context* context = nullptr;
std::thread::id context_thread;
thread_local std::string last_failure;
thread_local std::string logged;  // The SDK logs some failures itself, and once is enough.

/// A call of the C API that failed.
struct Failure : Misuse {
  explicit Failure(tandem_status failed) : Misuse(tandem_last_error(context)), status(failed) {}
  tandem_status status;
};

void must(tandem_status status) {
  if (status != TANDEM_OK) throw Failure(status);
}

/// The nearest of Godot's Error.
int error_of(tandem_status status) {
  switch (status) {
    case TANDEM_INVALID_ARGUMENT:
    case TANDEM_WRONG_TYPE:
      return 31;  // ERR_INVALID_PARAMETER
    case TANDEM_NOT_FOUND:
      return 33;  // ERR_DOES_NOT_EXIST
    case TANDEM_ALREADY_EXISTS:
      return 32;  // ERR_ALREADY_EXISTS
    case TANDEM_OUT_OF_RANGE:
      return 5;  // ERR_PARAMETER_RANGE_ERROR
    case TANDEM_READ_ONLY:
      return 4;  // ERR_UNAUTHORIZED
    case TANDEM_MALFORMED:
      return 30;  // ERR_INVALID_DATA
    case TANDEM_IO:
      return 19;  // ERR_CANT_OPEN
    default:
      return 1;  // FAILED
  }
}

template <class T>
concept Result = std::is_pointer_v<T> && !std::is_const_v<std::remove_pointer_t<T>> &&
                 !std::is_function_v<std::remove_pointer_t<T>> && !std::same_as<T, void*>;

/// Makes the parameters of a C function, one after another, from a script's arguments:
/// - An array and its count are one argument, and so are a callback and its `user`.
/// - A pointer to a result takes none.
/// - Arguments that are left off the end are null.
class Call : public ToC {
 public:
  explicit Call(ScriptArguments arguments) : arguments_(arguments) {}

  const Variant& next() { return taken_ < arguments_.size() ? *arguments_[taken_++] : nil_; }

  template <class T>
  T take() {
    if constexpr (std::same_as<T, std::size_t>) {
      return count_ ? *std::exchange(count_, std::nullopt) : number_in<T>(next());
    } else if constexpr (std::is_arithmetic_v<T>) {
      return number_in<T>(next());
    } else if constexpr (Result<T>) {
      T result = &keep(std::remove_pointer_t<T>{});
      results_.emplace_back([result] { return from_c(*result); });
      return result;
    } else {
      return pointer(T{});
    }
  }

  /// The parameters after the context, if there are no arguments to spare.
  template <class... Parameters>
  std::tuple<Parameters...> take_all() {
    std::tuple<Parameters...> parameters{take<Parameters>()...};  // Braces keep the order.
    if (taken_ < arguments_.size()) throw Misuse("it takes only " + std::to_string(taken_) + " arguments");
    return parameters;
  }

  /// OK for no result, and an Array for several.
  Variant results() const {
    if (results_.size() < 2) return results_.empty() ? from_c(0) : results_[0]();
    Variant all(Type::array);
    for (const auto& result : results_) all.call("push_back", {result()});
    return all;
  }

 private:
  template <class Struct>
  const Struct* pointer(const Struct*) {
    Struct& filled = keep(Struct{});
    fill(filled, next());
    return &filled;
  }
  const char* pointer(const char*) { return text(next()); }
  const double* pointer(const double*) { return point(next()); }
  const std::uint64_t* pointer(const std::uint64_t*) { return counted(ids(next())); }
  const tandem_field* pointer(const tandem_field*) { return counted(fields(next())); }
  const tandem_value* pointer(const tandem_value*) {
    return counted(each(next(), [this](const Variant& item) { return value(item); }));
  }
  void* pointer(void*) { return std::exchange(listener_, nullptr); }
  tandem_command_handler pointer(tandem_command_handler) { return callback(on_command); }
  tandem_after_step pointer(tandem_after_step) { return callback(after_step); }
  tandem_predicate pointer(tandem_predicate) { return callback(allows); }
  tandem_write_check pointer(tandem_write_check) { return callback(allows_write); }

  template <class T>
  const T* counted(std::span<T> items) {
    count_ = items.size();
    return items.data();
  }
  template <class Function>
  Function* callback(Function* function) {
    listener_ = listener_in(next());
    return listener_ != nullptr ? function : nullptr;
  }

  ScriptArguments arguments_;
  std::size_t taken_ = 0;
  Variant nil_;
  std::optional<std::size_t> count_;  ///< Of the array that came last, if that is the next parameter.
  void* listener_ = nullptr;
  std::vector<std::function<Variant()>> results_;
};

template <class Parameter>
constexpr Type type_of_result() {
  using T = std::remove_pointer_t<Parameter>;
  if (std::integral<T>) return Type::integer;
  if (std::floating_point<T>) return Type::real;
  if (std::same_as<T, const char*>) return Type::string;
  return std::same_as<T, tandem_value> ? Type::nil : Type::dictionary;
}

template <class... Parameters>
std::optional<Type> result_of(tandem_status (*)(tandem_context*, Parameters...)) {
  std::optional<Type> type;
  ((type = !Result<Parameters> ? type : type ? Type::array : type_of_result<Parameters>()), ...);
  return type;
}

template <class... Parameters>
Variant forward(tandem_status (*function)(tandem_context*, Parameters...), ScriptArguments arguments) {
  Call call(arguments);
  must(std::apply(std::bind_front(function, context), call.take_all<Parameters...>()));
  return call.results();
}

/// The method for a C function. Those whose parameters Call cannot tell apart by their types follow.
template <auto function>
Method method(const char* name) {
  return {name, result_of(function), [](ScriptArguments arguments) { return forward(function, arguments); }};
}

// ---- Lists

/// `list(ids, capacity, count)` is a call that fills an array.
template <class Id>
Variant listed(auto list) {
  std::size_t count = 0;
  must(list(nullptr, 0, &count));
  std::vector<Id> ids(count);
  must(list(ids.data(), ids.size(), &count));
  Variant array = Variant::sized(Type::packed_int64, ids.size());
  if (!ids.empty()) std::ranges::copy(ids, static_cast<std::int64_t*>(array.writable_elements()));
  return array;
}

template <auto function, class Id, class... Parameters>
Variant list(ScriptArguments arguments) {
  Call call(arguments);
  const auto bind = [](auto... parameters) { return std::bind_front(function, context, parameters...); };
  return listed<Id>(std::apply(bind, call.take_all<Parameters...>()));
}

Variant poll(ScriptArguments arguments) {
  const auto [endpoint] = Call(arguments).take_all<tandem_handle>();
  const tandem_notice* notices = nullptr;
  std::size_t count = 0;
  must(tandem_poll(context, endpoint, &notices, &count));
  return array_from_c(notices, count);
}

Variant stats(ScriptArguments arguments) {
  const auto [handle, client] = Call(arguments).take_all<tandem_handle, tandem_client_id>();
  const tandem_field* fields = nullptr;
  std::size_t count = 0;
  must(tandem_stats(context, handle, client, &fields, &count));
  return from_c(fields, count);
}

// ---- Values

/// One property in one world.
struct Column {
  tandem_property_info describe() const {
    tandem_property_info info{};
    must(tandem_schema_describe(context, world, property, &info));
    return info;
  }
  /// What an entity that lacks the property has is its default, as in C++.
  Variant value_or_default(const tandem_value& value) const {
    return from_c(value.kind != TANDEM_NONE ? value : describe().default_value);
  }
  void set(tandem_entity entity, const Variant& given) const {
    const tandem_property_info info = describe();
    ToC to_c;
    const tandem_value value = to_c.value(given, {info.kind, info.element, info.key});
    must(tandem_set(context, world, entity, property, &value));
  }

  tandem_handle world;
  tandem_property property;
};

/// The arguments that name one value: a world, an entity and a property.
std::pair<Column, tandem_entity> take_cell(Call& call) {
  const auto world = call.take<tandem_handle>();
  const auto entity = call.take<tandem_entity>();
  return {{world, call.take<tandem_property>()}, entity};
}

template <auto function>
Variant get_value(ScriptArguments arguments) {
  Call call(arguments);
  const auto [column, entity] = take_cell(call);
  tandem_value value{};
  must(function(context, column.world, entity, column.property, &value));
  return column.value_or_default(value);
}

Variant set_value(ScriptArguments arguments) {
  Call call(arguments);
  const auto [column, entity] = take_cell(call);
  column.set(entity, call.next());
  return call.results();
}

Variant edit(ScriptArguments arguments) {
  Call call(arguments);
  const auto [column, entity] = take_cell(call);
  const tandem_property_info info = column.describe();
  const auto operation = call.take<std::uint32_t>();
  const tandem_value place = call.value(call.next(), {info.key});
  const tandem_value value = call.value(call.next(), {info.element});
  must(tandem_edit(context, column.world, entity, column.property, operation, &place, &value));
  return call.results();
}

/// Whether the entity is there, and has the property if one is named. That it is not is no failure.
Variant has(ScriptArguments arguments) {
  Call call(arguments);
  const auto [column, entity] = take_cell(call);
  tandem_entity_info info{};
  const tandem_status status = tandem_describe(context, column.world, entity, &info);
  if (status == TANDEM_NOT_FOUND) return Variant::boolean(false);
  must(status);
  if (column.property == 0) return Variant::boolean(true);
  tandem_value value{};
  must(tandem_get(context, column.world, entity, column.property, &value));
  return Variant::boolean(value.kind != TANDEM_NONE);
}

/// The packed array whose elements are laid out as Tandem's of this kind are, or else Array.
Type array_for(std::uint32_t kind) {
  switch (kind) {
    case TANDEM_INT32:
      return Type::packed_int32;
    case TANDEM_INT64:
    case TANDEM_UINT64:
    case TANDEM_ENTITY:
      return Type::packed_int64;
    case TANDEM_FLOAT:
      return Type::packed_float32;
    case TANDEM_DOUBLE:
      return Type::packed_float64;
    case TANDEM_VEC2:
      return Type::packed_vector2;
    case TANDEM_VEC3:
      return Type::packed_vector3;
    default:
      return Type::array;
  }
}

/// Takes a world, a property and entities. One that is gone gives the default.
Variant read(ScriptArguments arguments) {
  Call call(arguments);
  const Column column{call.take<tandem_handle>(), call.take<tandem_property>()};
  const auto entities = call.ids(call.next());
  const std::uint32_t kind = column.describe().kind;
  Variant values = Variant::sized(array_for(kind), entities.size());
  if (values.type() != Type::array && !entities.empty()) {
    std::vector<std::uint8_t> found(entities.size());
    must(tandem_read(context, column.world, column.property, kind, entities.data(), entities.size(),
                     values.writable_elements(), found.data()));
    return values;
  }
  for (std::size_t i = 0; i < entities.size(); ++i) {
    tandem_value value{};
    const tandem_status status = tandem_get(context, column.world, entities[i], column.property, &value);
    if (status != TANDEM_NOT_FOUND) must(status);
    values.set(from_c(i), column.value_or_default(value));
  }
  return values;
}

/// Takes a world, a property, entities and their values.
Variant write(ScriptArguments arguments) {
  Call call(arguments);
  const Column column{call.take<tandem_handle>(), call.take<tandem_property>()};
  const auto entities = call.ids(call.next());
  const std::uint32_t kind = column.describe().kind;
  const Variant& given = call.next();
  const Variant values = given.type() == array_for(kind) ? given : array_in(given);
  if (values.size() != entities.size()) throw Misuse("there must be as many values as entities");
  if (values.type() == Type::array) {
    for (std::size_t i = 0; i < entities.size(); ++i) column.set(entities[i], values.get(from_c(i)));
  } else {
    must(tandem_write(context, column.world, column.property, kind, entities.data(), entities.size(),
                      values.elements<std::byte>().data()));
  }
  return call.results();
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are pasted, or lists.
#define BY_HAND(function, ...)                    \
  template <>                                     \
  Method method<tandem_##function>(const char*) { \
    return {__VA_ARGS__};                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Every Object has a `get` and a `set` already.
BY_HAND(get, "get_value", Type::nil, get_value<tandem_get>)
BY_HAND(set, "set_value", std::nullopt, set_value)
BY_HAND(get_in_world, "get_in_world", Type::nil, get_value<tandem_get_in_world>)
BY_HAND(edit, "edit", std::nullopt, edit)
BY_HAND(read, "read", Type::nil, read)
BY_HAND(write, "write", std::nullopt, write)
BY_HAND(poll, "poll", Type::array, poll)
BY_HAND(stats, "stats", Type::dictionary, stats)
BY_HAND(list, "list", Type::packed_int64, list<tandem_list, tandem_entity, tandem_handle, const char*, tandem_property>)
BY_HAND(schema_list, "schema_list", Type::packed_int64, list<tandem_schema_list, tandem_property, tandem_handle>)
BY_HAND(server_list_clients, "server_list_clients", Type::packed_int64,
        list<tandem_server_list_clients, tandem_client_id, tandem_handle>)
// These are left out: the log is Godot's, and views do all that the other two do.
BY_HAND(set_log)
BY_HAND(interpolate)
BY_HAND(read_interpolated)

void log_line(void*, std::int32_t level, const char* line) {
  if (level == TANDEM_LOG_WARNING) report_warning(line);
  if (level == TANDEM_LOG_ERROR) report_error((logged = line).c_str(), "Tandem");
}

}  // namespace

Variant Method::operator()(ScriptArguments arguments) const noexcept {
  tandem_status status = TANDEM_INVALID_ARGUMENT;
  try {
    if (std::this_thread::get_id() != context_thread) throw Misuse("only the main thread may call it");
    return body(arguments);
  } catch (const std::exception& failure) {
    if (const auto* of_c = dynamic_cast<const Failure*>(&failure)) status = of_c->status;
    last_failure = failure.what();
    if (std::exchange(logged, {}) != last_failure)
      report_error(("Tandem." + std::string(name) + ": " + last_failure).c_str(), name);
  }
  return result ? Variant(*result) : from_c(error_of(status));
}

const std::vector<Method>& methods() {
  static const std::vector<Method> all = [] {
    std::vector<Method> found{
#define GODOT_CALL(name) method<tandem_##name>(#name),
#include "calls.inc"
        {"has", Type::boolean, has},
        {"last_error", Type::string, [](ScriptArguments) { return Variant(last_failure); }}};
    std::erase_if(found, [](const Method& each) { return each.body == nullptr; });
    return found;
  }();
  return all;
}

void open_context() {
  context = tandem_open(TANDEM_ABI_VERSION);
  context_thread = std::this_thread::get_id();
  tandem_set_log(context, log_line, nullptr);
}

void close_context() { tandem_close(std::exchange(context, nullptr)); }

}  // namespace tandem::godot
