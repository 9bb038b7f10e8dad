#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace bench {

/// Memory that a process shares with the children it forks later.
std::shared_ptr<void> map_shared(std::size_t bytes);

template <class T>
class SharedArray : public std::span<T> {
 public:
  explicit SharedArray(std::size_t size) : memory_(map_shared(size * sizeof(T))) {
    std::span<T>::operator=({static_cast<T*>(memory_.get()), size});
    std::uninitialized_value_construct(this->begin(), this->end());
  }

 private:
  std::shared_ptr<void> memory_;
};

/// A forked process that obeys one-byte commands, and ends with its parent.
class Child {
 public:
  /// Runs in the child: with each command, and with none after each `patience` of silence.
  using Handler = std::function<void(std::optional<char> command)>;

  Child(std::chrono::milliseconds patience, const Handler& handler);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void tell(char command);
  /// Returns once the child has carried out this command and all before it.
  void ask(char command);

 private:
  void send(char command, bool wants_reply) const;

  int socket_ = -1;
  pid_t pid_ = -1;
};

/// Lets this process and its children open a socket for each client.
void raise_descriptor_limit();

}  // namespace bench
