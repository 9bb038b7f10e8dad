#pragma once

#include <deque>

#include "fleet/users.hpp"

namespace tandem::fleet {

/// Reads and edits users' entities in the store. No edit can be lost to a copy that is in play, for three reasons. Only
/// the user's home zone makes it, and only that zone can give the user another home. It waits until the save that
/// unloaded the user is durable. And it runs on the worker that also fetches logins, so a later login sees it.
class OfflineUsers {
 public:
  using OnUser = std::function<void(const Result<dedicated::SavedUser>&)>;
  using OnEdited = std::function<void(const Result<dedicated::SavedEntity>&)>;

  OfflineUsers(Context context, const Users& users) : context_(std::move(context)), users_(users) {}

  void read(UserId user, OnUser done);
  void edit(dedicated::OfflineEdit edit, OnEdited done);
  void poll();

 private:
  struct Request {
    UserId user;
    std::function<void()> start;
  };
  struct Home {
    std::string zone;
    Fetched entities;
  };

  void start_reading(UserId user, const OnUser& done);
  void start_editing(dedicated::OfflineEdit edit, const OnEdited& done);
  dedicated::SavedUser describe(UserId user, const Home& home) const;

  Context context_;
  const Users& users_;
  std::deque<Request> waiting_;
};

}  // namespace tandem::fleet
