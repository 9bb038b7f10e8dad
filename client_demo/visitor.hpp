#pragma once

#include <memory>
#include <optional>
#include <string>

#include <tandem/tandem.hpp>

#include "options.hpp"

namespace demo {

/// One client, and how its visit to the server went.
class Visitor {
 public:
  /// Starts connecting. Visitors are numbered from 0.
  static tandem::Result<std::unique_ptr<Visitor>> connect(const Options& options, std::size_t number);
  explicit Visitor(const tandem::ClientOptions& options);
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;

  void poll() { client_.poll(); }

  const tandem::Client& client() const { return client_; }
  bool has_synced() const { return has_synced_; }
  bool has_ended() const { return end_.has_value(); }
  /// What went wrong, if anything did, in text that is safe to print.
  std::optional<std::string> failure() const;

 private:
  tandem::Client client_;
  bool has_synced_ = false;
  std::optional<tandem::Reason> end_;
};

}  // namespace demo
