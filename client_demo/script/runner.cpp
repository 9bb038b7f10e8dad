#include "script/runner.hpp"

#include <fmt/format.h>

#include <set>

namespace demo {
namespace {

constexpr std::size_t most_shown = 5;

std::string listed(const std::vector<std::string>& first_few, std::size_t count) {
  const std::string more = count > first_few.size() ? fmt::format(", and {} more", count - first_few.size()) : "";
  return fmt::format("{}{}", fmt::join(first_few, ", "), more);
}

std::string with_values(const Json& values) { return values.empty() ? "" : " with " + text_of(values); }

std::string describe_wanted(const Step& step) {
  const Json& keys = step.keys;
  std::string text = keys.contains("count") ? "exactly " + text_of(keys["count"]) + " entities" : "an entity";
  if (keys["entity"] != "*") text += " of type " + text_of(keys["entity"]);
  if (keys.contains("id")) text += " that is " + text_of(keys["id"]);
  if (keys.contains("owned")) text += keys["owned"] ? " owned by this client" : " not owned by this client";
  return text + with_values(step.values());
}

/// What in an entity step can match nothing in this schema, which is most likely a typing mistake.
std::optional<std::string> find_mistake(const Step& step, const tandem::Schema& schema) {
  const std::string type = step.keys["entity"];
  if (type != "*" && schema.find_type(type) == nullptr) return "the server has no type " + text_of(type);
  const Json values = step.values();
  for (const auto& item : values.items()) {
    const tandem::PropertyInfo* info = schema.find(item.key());
    if (info == nullptr) return "the server sends no property " + text_of(item.key());
    const Json sample = json_of({{item.key(), tandem::Property::zero(info->kind)}}).front();
    const bool is_non_finite = item.value() == "NaN" || item.value() == "Infinity" || item.value() == "-Infinity";
    if (!is_non_finite && !could_match(item.value(), sample))
      return fmt::format("{} is {}, which {} can never match", text_of(item.key()), name_of(*info),
                         text_of(item.value()));
  }
  return std::nullopt;
}

tandem::Status set_all(tandem::Entity& entity, const Json& values, const Names& names) {
  for (const auto& item : values.items()) {
    const tandem::PropertyInfo* info = entity.schema().find(item.key());
    if (info == nullptr)
      return tandem::Error{tandem::ErrorCode::not_found, "no property is named " + text_of(item.key())};
    const auto value = convert(property_of(item.value(), names), *info, tandem::Conversion::from_data);
    if (tandem::Status written = value ? entity.set(info->id, *value) : value.error(); !written) return written;
  }
  return {};
}

}  // namespace

Runner::Runner(const Script& script, tandem::Client& client) : script_(script), client_(client) {
  constexpr std::size_t most_kept = 10'000;
  for (const Step& step : script) {
    if (step.kind != Step::Kind::event) continue;
    const auto [entry, is_new] = events_.try_emplace(step.keys["event"]);
    if (!is_new) continue;
    subscriptions_.emplace_back(
        client.messages().on(tandem::Event<>{entry->first}, [&kept = entry->second](const tandem::Row& values) {
          if (kept.size() == most_kept) kept.pop_front();
          kept.push_back(json_of(values));
        }));
  }
}

void Runner::poll() {
  const bool is_gone = client_.state() == tandem::ClientState::disconnected;
  const bool may_run = began_at_ || next_ != 0 || client_.synced();
  while (may_run && !has_ended()) {
    const Step& step = script_[next_];
    const bool is_new = !began_at_;
    if (is_new) began_at_ = client_.now();
    outcome_ = attempt(step, is_new);
    if (outcome_.verdict != Verdict::passed) {
      has_failed_ = outcome_.verdict == Verdict::failed || (step.kind != Step::Kind::sleep && waited() >= step.timeout);
      break;
    }
    ++next_;
    began_at_.reset();
  }
  has_failed_ |= is_gone && !has_ended();
}

std::optional<std::string> Runner::failure() const {
  if (next_ == script_.size()) return std::nullopt;
  const Step& step = script_[next_];
  if (!began_at_) return step.place + ": the run ended before this step";
  std::string how = "failed";
  if (outcome_.verdict == Verdict::waiting)
    how =
        waited() >= step.timeout ? fmt::format("timed out after {} s", step.timeout) : "was waiting when the run ended";
  return fmt::format("{}: step {} {}\n  expected: {}\n  actual:   {}", step.place, next_ + 1, how, outcome_.expected,
                     outcome_.actual);
}

double Runner::waited() const { return std::chrono::duration<double>(client_.now() - *began_at_).count(); }

Runner::Outcome Runner::attempt(const Step& step, bool is_new) {
  switch (step.kind) {
    case Step::Kind::command:
      return ask(step, is_new);
    case Step::Kind::entity:
      return find_entities(step);
    case Step::Kind::event:
      return find_event(step);
    case Step::Kind::write:
      return write(step, is_new);
    default:
      return {waited() >= step.keys["sleep"].get<double>() ? Verdict::passed : Verdict::waiting,
              "to sleep for " + text_of(step.keys["sleep"]) + " s", "less"};
  }
}

tandem::Status Runner::send(const std::string& command, const tandem::Row& values, tandem::EntityId target) {
  reply_.reset();
  return client_.messages().ask(tandem::Command<>{command}, values, target,
                                [this](const tandem::Result<tandem::Row>& reply) { reply_ = reply; });
}

// A session that ends gives an error too, which must not pass for the server's refusal.
bool Runner::has_answer() const { return reply_ && (*reply_ || client_.state() == tandem::ClientState::connected); }

Runner::Outcome Runner::ask(const Step& step, bool is_new) {
  const Json& keys = step.keys;
  if (is_new) {
    tandem::Row row;
    const Json values = step.values();
    for (const auto& item : values.items()) row.push_back({item.key(), property_of(item.value(), names_)});
    const tandem::EntityId target = keys.contains("target") ? entity_of(keys["target"], names_) : tandem::EntityId();
    const tandem::Status sent = send(keys["command"], row, target);
    if (!sent) return {Verdict::failed, "to send " + text_of(keys["command"]), sent.error().message};
  }
  const Json wanted = keys.value("reply", Json::object());
  const bool wants_refusal = keys.contains("refused");
  const std::string expected = wants_refusal ? "a refusal that says " + text_of(keys["refused"])
                                             : "a reply to " + text_of(keys["command"]) + with_values(wanted);
  if (!has_answer()) return {Verdict::waiting, expected, "no answer"};
  if (!*reply_) {
    const std::string& why = reply_->error().message;
    const std::string words = keys.value("refused", "");
    // A mistyped command is refused too, so that refusal counts only if the step asks for it.
    constexpr std::string_view unknown = "handles no command";
    const bool is_mistyped = why.find(unknown) != std::string::npos && words.find(unknown) == std::string::npos;
    const bool passes = wants_refusal && !is_mistyped && why.find(words) != std::string::npos;
    return {passes ? Verdict::passed : Verdict::failed, expected, "a refusal that says " + text_of(why)};
  }
  const Json actual = json_of(**reply_);
  const bool passes = !wants_refusal && has_all(wanted, actual, keys.value("tolerance", 0.0), names_);
  return {passes ? Verdict::passed : Verdict::failed, expected, "a reply" + with_values(actual)};
}

std::pair<Json, bool> Runner::compare(const tandem::Entity& entity, const Json& expected, double tolerance) const {
  Json actual = Json::object();
  bool passes = true;
  for (const auto& item : expected.items()) {
    const tandem::PropertyInfo* info = entity.schema().find(item.key());
    actual.update(json_of({{item.key(), info != nullptr ? entity.get(info->id) : tandem::Property()}}));
    passes = passes && info != nullptr &&
             matches(item.value(), actual[item.key()], tolerance + info->options.precision / 2, names_);
  }
  return {actual, passes};
}

Runner::Outcome Runner::find_entities(const Step& step) {
  const Json& keys = step.keys;
  const std::string type = keys["entity"];
  const Json values = step.values();
  const tandem::EntityId id = keys.contains("id") ? entity_of(keys["id"], names_) : tandem::EntityId();
  std::set<tandem::EntityId> found;
  std::size_t candidates = 0;
  std::vector<std::string> shown;
  for (const tandem::Entity& entity : client_.entities()) {
    if ((type != "*" && entity.type() != type) || (id && entity.id() != id)) continue;
    if (keys.contains("owned") && keys["owned"] != (entity.owner() == client_.id())) continue;
    const auto [actual, passes] = compare(entity, values, keys.value("tolerance", 0.0));
    if (passes) found.insert(entity.id());
    if (++candidates <= most_shown)
      shown.push_back(fmt::format("entity {}{}", entity.id().value(), with_values(actual)));
  }
  const bool passes = keys.contains("count") ? keys["count"] == found.size() : !found.empty();
  // A schema can grow, so a step that waits for an entity goes on waiting. But none passes for lack of one.
  if (const auto mistake = found.empty() ? find_mistake(step, client_.schema()) : std::nullopt)
    return {passes ? Verdict::failed : Verdict::waiting, describe_wanted(step), *mistake};
  if (passes && keys.contains("as")) names_[keys["as"]] = *found.begin();
  const std::string actual = candidates == 0
                                 ? fmt::format("no such entity among {}", client_.entities().size())
                                 : fmt::format("{} matched, of {}", found.size(), listed(shown, candidates));
  return {passes ? Verdict::passed : Verdict::waiting, describe_wanted(step), actual};
}

Runner::Outcome Runner::find_event(const Step& step) {
  std::deque<Json>& kept = events_.at(step.keys["event"]);
  const Json values = step.values();
  const auto found = std::ranges::find_if(
      kept, [&](const Json& actual) { return has_all(values, actual, step.keys.value("tolerance", 0.0), names_); });
  if (found != kept.end()) {
    kept.erase(found);
    return {Verdict::passed};
  }
  std::vector<std::string> shown;
  for (auto event = kept.rbegin(); event != kept.rend() && shown.size() < most_shown; ++event)
    shown.push_back(text_of(*event));
  return {Verdict::waiting, "the event " + text_of(step.keys["event"]) + with_values(values),
          kept.empty() ? "none of that name" : "newest first, " + listed(shown, kept.size())};
}

// The mirror shows a write at once, whatever the server will say. Replies come in order, so a question that follows the
// write is answered, or refused, once the mirror has the verdict.
Runner::Outcome Runner::write(const Step& step, bool is_new) {
  const Json values = step.values();
  const bool should_stand = step.keys.value("accepted", true);
  const std::string expected = fmt::format("the server to {} {} for {}", should_stand ? "accept" : "reject",
                                           text_of(values), text_of(step.keys["write"]));
  tandem::Entity* entity = client_.entities().find(entity_of(step.keys["write"], names_));
  if (entity == nullptr) return {Verdict::failed, expected, "no such entity"};
  if (is_new) {
    reply_.reset();
    has_asked_ = false;
    if (const tandem::Status written = set_all(*entity, values, names_); !written)
      return {Verdict::failed, expected, written.error().message};
  } else if (!std::exchange(has_asked_, true)) {
    send("tandem-demo.sync", {}, {});
  }
  if (!has_answer()) return {Verdict::waiting, expected, "no answer"};
  const auto [actual, stands] = compare(*entity, values, 0);
  return {stands == should_stand ? Verdict::passed : Verdict::failed, expected, "it has " + text_of(actual)};
}

}  // namespace demo
