#include "c/context.hpp"

#include <random>

namespace tandem::c {

static_assert(TANDEM_REFUSED == int(ErrorCode::refused) && TANDEM_LOG_ERROR == int(LogLevel::error));

void fail(ErrorCode code, std::string message) {
  throw Error{code, std::move(message)};  // NOLINT(misc-throw-by-value-catch-by-reference): it is a temporary.
}

void fail_as_null(const char* name) { fail(ErrorCode::invalid_argument, std::string("`") + name + "` is null"); }

}  // namespace tandem::c

using namespace tandem;
using namespace tandem::c;

tandem_context::tandem_context() : serial_(std::uint64_t{std::random_device()()} << 11) {}

tandem_handle tandem_context::add(std::unique_ptr<Object> object) {
  const auto place =
      static_cast<std::size_t>(std::ranges::find(table_, nullptr, &std::unique_ptr<Object>::get) - table_.begin());
  if (place == table_limit) fail(ErrorCode::limit_exceeded, "a context holds at most 1,048,576 handles; release some");
  if (place == table_.size()) table_.emplace_back();
  object->handle = ++serial_ * table_limit + place;
  table_[place] = std::move(object);
  return table_[place]->handle;
}

void tandem_context::release(tandem_handle handle) {
  const Object& object = get<Object>(handle);
  if (object.may_be_running()) check_idle(dynamic_cast<const Polled*>(&object));
  if (handle == step) fail(ErrorCode::invalid_argument, "the world of a step belongs to the context");
  table_[static_cast<std::size_t>(handle % table_limit)].reset();
}

void tandem_context::check_idle(const Polled* polled) const {
  if (runner != 0) fail(ErrorCode::invalid_state, "a step, or what follows one, cannot poll, tick, update or release");
  if (polled != nullptr && polled->is_busy)
    fail(ErrorCode::invalid_state, "a callback cannot poll, tick or release its own server");
}

void tandem_context::refuse(tandem_handle handle, const char* sort) const {
  const char* cause = handle == 0 ? "it is zero" : "it was released, or is of another context";
  if (find(handle) != nullptr) cause = "it names something else";
  fail(ErrorCode{TANDEM_BAD_HANDLE}, std::string("the handle does not name ") + sort + ": " + cause);
}

tandem_status tandem_context::record_exception() noexcept {
  try {
    throw;
  } catch (Error& error) {
    last_error = std::move(error.message);
    return static_cast<tandem_status>(error.code);
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";  // Short enough to need none.
  } catch (const std::exception& error) {
    last_error = error.what();
  } catch (...) {
    last_error = "a callback threw an exception";
  }
  return TANDEM_INTERNAL;
}

tandem_context* tandem_open(uint32_t abi_version) {
  try {
    return abi_version == TANDEM_ABI_VERSION ? new tandem_context : nullptr;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void tandem_close(tandem_context* context) { delete context; }

const char* tandem_last_error(const tandem_context* context) {
  if (context != nullptr) return context->last_error.c_str();
  return "the context is null; tandem_open gives null if the library is of another TANDEM_ABI_VERSION";
}

tandem_status tandem_release(tandem_context* context, tandem_handle handle) {
  return call(context, [&] { context->release(handle); });
}

tandem_status tandem_set_log(tandem_context* context, tandem_log_callback callback, void* user) {
  return call(context, [&] {
    const auto forward = [callback, user](LogLevel level, std::string_view line) {
      callback(user, static_cast<std::int32_t>(level), std::string(line).c_str());
    };
    context->log = callback != nullptr ? LogCallback(forward) : nullptr;
  });
}
