#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <tandem/address.hpp>
#include <tandem/dedicated.hpp>

namespace tandem::dedicated::admin {

struct HttpRequest {
  std::string method;
  std::string path;
  std::string authorization;
  std::multimap<std::string, std::string> query;
  std::string body;
};

struct HttpReply {
  int status = 200;
  std::string media_type;
  std::string body;
};

/// What an HttpServer serves. None of these may throw.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  /// Sees each request before its body is read, on the thread that all connections share, so it must not wait. Gives a
  /// reply, or nothing to admit the request.
  virtual std::optional<HttpReply> screen(const HttpRequest& request) = 0;
  /// Answers an admitted request, on one of several threads. It may take its time.
  virtual HttpReply answer(const HttpRequest& request) = 0;
  /// Words a refusal of the server's own.
  virtual HttpReply error(int status, const std::string& message) = 0;
};

/// An HTTP server that no peer can starve or swell. Waiting for a peer holds no thread, and at a limit the connection
/// that has kept the server waiting longest makes room for the new one. Each connection carries one request.
class HttpServer {
 public:
  HttpServer(HttpHandler& handler, const AdminLimits& limits);
  /// Waits for the answers that are being made, but for no peer.
  ~HttpServer();

  /// Call it once. Port 0 picks a free one. Gives the port.
  Result<int> listen(const Address& address);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tandem::dedicated::admin
