#include "admin/zones.hpp"

#include "admin/api.hpp"

namespace tandem::dedicated::admin {
namespace {

Json zones_as_json(const std::vector<ZoneInfo>& zones) {
  Json list = Json::array();
  for (const ZoneInfo& zone : zones) {
    list.push_back({{"name", zone.name},
                    {"up", zone.up},
                    {"address", zone.address},
                    {"clients", zone.clients},
                    {"capacity", zone.capacity},
                    {"entities", zone.entities}});
  }
  return {{"zones", list}};
}

Directory& directory_of(const Context& context) {
  if (!context.directory) throw HttpError{409, "there are no zones without --store"};
  return *context.directory;
}

template <class T>
T value_or_throw(Result<T> result) {
  if (result) return *std::move(result);
  const ErrorCode code = result.error().code;
  if (code == ErrorCode::not_found) throw HttpError{404, result.error().message};
  throw HttpError{code == ErrorCode::invalid_argument ? 400 : 503, result.error().message};
}

}  // namespace

std::string zones_as_text(const std::vector<ZoneInfo>& zones) { return text_of(zones_as_json(zones)); }

Json list_zones(Context& context, const ApiCall& /*call*/) {
  return zones_as_json(value_or_throw(directory_of(context).zones()));
}

Json make_pass(Context& context, const ApiCall& call) {
  Directory& directory = directory_of(context);
  if (!context.signing_key) throw HttpError{409, "a pass needs --signing-key"};
  const Json body = call.object({"user", "zone"});
  const Json user = body.value("user", Json());
  const Json zone = body.value("zone", Json(""));
  const UserId id(parse_number<std::uint64_t>(user.is_string() ? user.get<std::string>() : user.dump()).value_or(0));
  if (!id || !zone.is_string()) throw HttpError{400, "user must be a whole number from 1 up, and zone a string"};
  const Pass pass = value_or_throw(directory.pass(*context.signing_key, id, zone.get<std::string>()));
  return {{"zone", pass.zone}, {"address", pass.address}, {"ticket", pass.ticket}};
}

}  // namespace tandem::dedicated::admin
