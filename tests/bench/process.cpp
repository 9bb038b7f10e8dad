#include "process.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <system_error>

namespace bench {
namespace {

struct Order {
  char command;
  bool wants_reply;
};

void need(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

[[noreturn]] void serve(int socket, std::chrono::milliseconds patience, const Child::Handler& handler) try {
  for (;;) {
    pollfd waiting{socket, POLLIN, 0};
    Order order{};
    if (poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) {
      handler(std::nullopt);
    } else if (recv(socket, &order, sizeof order, MSG_WAITALL) == sizeof order) {
      handler(order.command);
      if (order.wants_reply) send(socket, &order.command, 1, MSG_NOSIGNAL);
    } else {
      _exit(0);
    }
  }
} catch (const std::exception& error) {
  std::cerr << "tandem-bench: in the clients' process: " << error.what() << '\n';
  _exit(1);
}

}  // namespace

std::shared_ptr<void> map_shared(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  need(memory != MAP_FAILED, "mmap");
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

Child::Child(std::chrono::milliseconds patience, const Handler& handler) {
  int ends[2];
  need(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
  pid_ = fork();
  need(pid_ >= 0, "fork");
  close(ends[pid_ == 0 ? 0 : 1]);
  if (pid_ == 0) serve(ends[1], patience, handler);
  socket_ = ends[0];
}

Child::~Child() {
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

void Child::tell(char command) { send(command, false); }

void Child::ask(char command) {
  send(command, true);
  if (recv(socket_, &command, 1, 0) != 1) throw std::runtime_error("the clients' process ended early");
}

void Child::send(char command, bool wants_reply) const {
  const Order order{command, wants_reply};
  need(::send(socket_, &order, sizeof order, MSG_NOSIGNAL) == sizeof order, "the clients' process ended early");
}

void raise_descriptor_limit() {
  rlimit limit{};
  need(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  need(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
}

}  // namespace bench
