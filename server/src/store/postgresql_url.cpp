#include "store/postgresql_url.hpp"

#include <arpa/inet.h>
#include <libpq-fe.h>

#include <cstdlib>
#include <map>
#include <sstream>

namespace tandem::store {
namespace {

using PgOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;
using Keywords = std::map<std::string, std::string>;

/// Null for a malformed URL, and also if an unescaped @ or / would put part of the password into the host, port or
/// database, which errors quote.
PgOptions parse_url(const std::string& url) {
  const std::size_t end_of_user = url.find_first_of("@/", url.find("//") + 2);
  const bool spills = end_of_user != std::string::npos && url.find('@', end_of_user + 1) < url.find('?', end_of_user);
  return {spills ? nullptr : PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
}

Keywords keywords_of(const PgOptions& options) {
  Keywords keywords;
  for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->val != nullptr) keywords[option->keyword] = option->val;
  }
  return keywords;
}

/// The URL's settings merged with the environment, any service file and libpq's defaults. libpq merges those only for a
/// connection, so this starts one with an invalid setting, which fails before any host is contacted.
Keywords merged_keywords(const std::string& url) {
  const char* keys[] = {"dbname", "channel_binding", nullptr};
  const char* values[] = {url.c_str(), "not a mode", nullptr};
  const std::unique_ptr<PGconn, decltype(&PQfinish)> refused(PQconnectStartParams(keys, values, 1), PQfinish);
  return keywords_of({PQconninfo(refused.get()), PQconninfoFree});
}

bool is_this_machine(const std::string& host) {
  const bool is_socket = host.empty() || host.starts_with('/') || host.starts_with('@');
  in_addr address{};
  return is_socket || host == "localhost" || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

bool has_remote_host(const std::string& hosts) {
  std::istringstream list(hosts);
  for (std::string host; std::getline(list, host, ',');) {
    if (!is_this_machine(host)) return true;
  }
  return false;
}

}  // namespace

// libpq's own message would quote the URL.
void require_postgresql_url(const std::string& url) {
  if (parse_url(url)) return;
  throw Failure(ErrorCode::invalid_argument,
                "expected postgresql://USER@HOST:PORT/DATABASE; in a password, write @ as %40 and / as %2F");
}

std::string describe_postgresql(const std::string& url) {
  const PgOptions options = parse_url(url);
  if (!options) return "postgresql://...";
  Keywords parts = keywords_of(options);
  return "postgresql://" + parts["host"] + (parts["port"].empty() ? "" : ":" + parts["port"]) + "/" + parts["dbname"];
}

PostgresqlDefaults defaults_for(const std::string& url, Access access) {
  const Keywords given = keywords_of(parse_url(url));
  Keywords merged = merged_keywords(url);
  const auto is_open = [&](const char* keyword, const char* variable, const char* usual) {
    return !given.contains(keyword) && std::getenv(variable) == nullptr && merged[keyword] == usual;
  };
  const bool is_remote = has_remote_host(merged["host"]) || has_remote_host(merged["hostaddr"]);
  const bool has_choice = (merged["host"] + merged["hostaddr"]).find(',') != std::string::npos;
  return {.requires_tls = is_remote && is_open("sslmode", "PGSSLMODE", "prefer"),
          .requires_primary =
              (has_choice || access != Access::read) && is_open("target_session_attrs", "PGTARGETSESSIONATTRS", "any")};
}

}  // namespace tandem::store
