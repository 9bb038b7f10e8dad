#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <tandem/ids.hpp>
#include <tandem/link.hpp>

namespace demo {

constexpr int bad_usage = 2;

/// An empty path means no file.
struct Options {
  std::string address = "127.0.0.1:7777";
  bool headless = false;
  bool watch = false;
  bool json = false;
  std::string name = "Player";
  std::size_t clients = 1;
  std::optional<double> seconds;
  std::optional<tandem::LinkConditions> link;  ///< Simulated delay and loss.
  std::string dump_file;
  std::string script_file;
  std::string record_file;
  std::string replay_file;
  std::optional<tandem::Tick> tick;  ///< The tick of the replay to stop at.
  std::string server_key_file;
  std::vector<std::string> ticket_files;  ///< None, or one for each client.
};

/// The options, or the exit status once help or a usage error has been printed.
std::variant<Options, int> parse_command_line(int argc, const char* const* argv);

}  // namespace demo
