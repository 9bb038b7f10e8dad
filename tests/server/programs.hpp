#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

/// Asks again and again, and gives whether it came to hold.
bool within_a_minute(const std::function<bool()>& holds);

/// A scratch folder, which programs run in.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::string operator/(const std::string& name) const { return path_ / name; }
  std::string read(const std::string& name) const;
  void write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
};

/// A real process, which does not outlive this object. Each wait fails the test after a minute.
class Program {
 public:
  /// `arguments` are split at spaces.
  Program(const Folder& folder, const std::string& executable, const std::string& arguments);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Its stdout and stderr so far.
  std::string output() const { return folder_.read(output_file_); }
  /// Waits until it has printed `text`, and gives the word that follows.
  std::string await(const std::string& text);
  void signal(int number) const;
  /// Waits for its end, and checks that it printed `text`. The status is minus the signal, if one ended it.
  void expect_exit(int status, const std::string& text = "");
  bool has_ended();
  pid_t pid() const { return pid_; }

 private:
  const Folder& folder_;
  std::string output_file_;
  pid_t pid_;
  std::optional<int> status_;
};

Program tandem_server(const Folder& folder, const std::string& arguments);
Program tandem_demo(const Folder& folder, const std::string& arguments);

/// A tandem-server that is listening on a free loopback port.
class RunningServer : public Program {
 public:
  RunningServer(const Folder& folder, const std::string& arguments);

  /// A headless tandem-demo that connects to it.
  Program visit(const std::string& arguments) const;
  const std::string& address() const { return address_; }

 private:
  const Folder& place_;
  std::string address_;
};
