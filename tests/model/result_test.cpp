#ifndef _WIN32

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <functional>
#include <string>

#include "model/game.hpp"

namespace model_test {
namespace {

/// Runs the mistake in a child process, which must abort, and gives what that wrote to stderr.
std::string output_of_abort(const std::function<void()>& mistake) {
  std::array<int, 2> pipe_ends{};
  REQUIRE(pipe(pipe_ends.data()) == 0);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::signal(SIGABRT, SIG_DFL);
    dup2(pipe_ends[1], STDERR_FILENO);
    mistake();
    _exit(0);
  }
  close(pipe_ends[1]);
  std::string output;
  for (char byte = 0; read(pipe_ends[0], &byte, 1) == 1;) output += byte;
  close(pipe_ends[0]);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));
  return output;
}

TEST_CASE("reading the value of a failed Result prints its error and aborts") {
  using Text = Result<std::string>;
  Text failed = Error{ErrorCode::io, "the port is in use"};
  const Text& constant = failed;
  const std::function<void()> mistakes[] = {[&] { (void)*failed; }, [&] { (void)*constant; },
                                            [&] { (void)*Text(failed); }, [&] { (void)failed->size(); },
                                            [&] { (void)constant->size(); }};
  for (const auto& mistake : mistakes) CHECK(mentions(output_of_abort(mistake), "the port is in use"));
}

TEST_CASE("reading the error of a success says so and aborts") {
  CHECK(mentions(output_of_abort([] { (void)Status().error(); }), "did not fail"));
  CHECK(mentions(output_of_abort([] { (void)Result<int>(1).error(); }), "did not fail"));
}

}  // namespace
}  // namespace model_test

#endif
