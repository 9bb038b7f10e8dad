#include <future>

#include "admin/api.hpp"

namespace tandem::dedicated::admin {
namespace {

UserId user_in(const ApiCall& call) { return UserId(call.number<std::uint64_t>("user", 0)); }

int status_of(const Error& error) {
  switch (error.code) {
    case ErrorCode::invalid_argument:
      return 400;
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::refused:
      return 409;
    case ErrorCode::io:
      return 503;
    default:
      return 500;
  }
}

/// Runs `ask(store, done)` on the main thread, and waits until the store has called `done`.
template <class Answer, class Ask>
Answer ask_store(Context& context, Ask ask) {
  const auto promise = std::make_shared<std::promise<Result<Answer>>>();  // The answer may come after a timeout.
  std::future<Result<Answer>> future = promise->get_future();
  on_main_thread(context, [&] {
    if (context.store == nullptr) throw HttpError{409, "there are no saved users without --store"};
    ask(*context.store, [promise](const Result<Answer>& answer) { promise->set_value(answer); });
  });
  const Clock::time_point deadline = Clock::now() + Health::stall_timeout;
  while (future.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (Clock::now() > deadline || context.health.phase != Health::Phase::serving)
      throw HttpError{504, "the store has not answered; read the user again to see whether a change was made"};
  }
  Result<Answer> answer = future.get();
  if (!answer) throw HttpError{status_of(answer.error()), answer.error().message};
  return *std::move(answer);
}

/// The main thread logs the outcome, so that a change is in the log even if its request has timed out.
SavedEntity change_offline(Context& context, const ApiCall& call, OfflineEdit edit, const std::string& what) {
  edit.user = user_in(call);
  edit.entity = EntityId(call.number<std::uint64_t>("id", 0));
  const std::string line =
      "admin: " + label_of(edit.entity) + " of offline user " + std::to_string(edit.user.value()) + " ";
  return ask_store<SavedEntity>(context, [&](Store& store, const auto& done) {
    store.edit_offline(edit, [=](const Result<SavedEntity>& outcome) {
      if (outcome) log(LogLevel::info, line + "was " + what);
      if (!outcome && status_of(outcome.error()) >= 500) log(LogLevel::warning, line + "may have been " + what);
      done(outcome);
    });
  });
}

}  // namespace

Json read_user(Context& context, const ApiCall& call) {
  std::string this_zone;
  const auto user = ask_store<SavedUser>(context, [&](Store& store, const auto& done) {
    this_zone = store.zone();
    store.read_user(user_in(call), done);
  });
  Json entities = Json::array();
  for (const auto& [id, type, properties] : user.entities)
    entities.push_back(entity_json(id, type, user.client, properties));
  return {{"user", std::to_string(user_in(call).value())},
          {"online", user.zone == this_zone ? Json(user.online) : Json()},
          {"zone", user.zone},
          {"entities", std::move(entities)}};
}

Json edit_offline_entity(Context& context, const ApiCall& call) {
  const Json body = call.object({"properties"});
  const auto [id, type, properties] = change_offline(context, call, {.properties = values_in(context, body)},
                                                     "edited: " + text_of(body).substr(0, 200));
  return entity_json(id, type, ClientId(), properties);
}

Json destroy_offline_entity(Context& context, const ApiCall& call) {
  change_offline(context, call, {.destroy = true}, "destroyed");
  return Json::object();
}

}  // namespace tandem::dedicated::admin
