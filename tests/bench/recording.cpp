#include "recording.hpp"

#include <csv.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace bench {
namespace {

using Cells = std::vector<std::string>;

constexpr std::int64_t max_ticks = 1'000'000;
constexpr double max_steps = 0x1p50;  // Past this, a double no longer tells one step from the next.

void need(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

/// With every byte that is not plain ASCII made visible.
std::string shown(const std::string& text) {
  return nlohmann::json(text.substr(0, 400)).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

std::ifstream open(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  need(file && !std::filesystem::is_directory(path), "cannot read the file; a trace is NAME.csv beside NAME.json");
  return file;
}

void describe(const std::string& path, Recording& recording) try {
  const auto description = nlohmann::json::parse(open(path));
  const double rate = description.at("tick_rate");
  need(rate >= 1 && rate <= 1000, "tick_rate must be from 1 to 1000");
  recording.tick_rate = static_cast<int>(std::lround(rate));
  for (const auto& property : description.at("properties")) {
    const std::string name = property.at("name");
    const bool is_float = property.at("type") == "float";
    need(is_float || property.at("type") == "int", "the type of " + name + " must be int or float");
    const double precision = is_float ? property.value("precision", 0.0) : 0.0;
    need(!is_float || precision > 0, name + " needs a precision above 0");
    recording.columns.push_back({name, precision, property.value("wrap", 0.0)});
  }
} catch (const std::exception& error) {
  throw std::runtime_error(path + ": " + error.what());
}

/// Splits lines into cells.
class Splitter {
 public:
  Splitter() { csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI); }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  Cells split(const std::string& line) {
    Cells cells;
    const auto keep = [](void* text, std::size_t size, void* into) {
      static_cast<Cells*>(into)->emplace_back(std::string_view(static_cast<const char*>(text), size));
    };
    need(csv_parse(&parser_, line.data(), line.size(), keep, nullptr, &cells) == line.size() &&
             csv_fini(&parser_, keep, nullptr, &cells) == 0,
         "a quote is out of place");
    return cells;
  }

 private:
  csv_parser parser_{};
};

template <class Number>
Number number_in(const std::string& cell, const std::string& column) {
  Number number{};
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error == std::errc() && end == cell.data() + cell.size()) return number;
  throw std::runtime_error(column + " is " + shown(cell) + "; write it like " +
                           (std::is_integral_v<Number> ? "-1234" : "-1234.5"));
}

std::int64_t steps_in(const std::string& cell, const Recording::Column& column) {
  if (column.precision == 0) return number_in<std::int64_t>(cell, column.name);
  const double steps = std::floor(number_in<double>(cell, column.name) / column.precision + 0.5);
  if (std::abs(steps) < max_steps) return static_cast<std::int64_t>(steps);
  throw std::runtime_error(column.name + " is " + shown(cell) + ", which its precision cannot express");
}

/// Sorts rows into frames, and follows entities from one to the next.
class Framer {
 public:
  explicit Framer(Recording& recording) : recording_(recording) {}

  void add(const Cells& row) {
    const auto tick = number_in<std::uint32_t>(row[0], "tick");
    if (recording_.frames.empty()) first_tick_ = tick;
    const std::int64_t frames = tick - first_tick_ + 1;
    need(frames >= std::max<std::int64_t>(1, std::ssize(recording_.frames)), "the rows must be sorted by tick");
    need(frames <= max_ticks, "a trace may span at most a million ticks");
    while (std::ssize(recording_.frames) < frames) {
      end_frame();
      recording_.frames.emplace_back();
    }

    const auto id = number_in<std::int64_t>(row[1], "id");
    const auto known = before_.extract(id);
    const Index index = known ? known.mapped() : recording_.entities++;
    need(now_.emplace(id, index).second, "this id already has a row for this tick");
    Recording::Frame& frame = recording_.frames.back();
    frame.live.push_back(index);
    for (std::size_t column = 0; column < recording_.columns.size(); ++column)
      frame.steps.push_back(steps_in(row[column + 2], recording_.columns[column]));
  }

  void end_frame() {
    for (const auto& [id, index] : before_) recording_.frames.back().despawned.push_back(index);
    before_ = std::exchange(now_, {});
  }

 private:
  Recording& recording_;
  std::int64_t first_tick_ = 0;
  std::map<std::int64_t, Index> before_, now_;
};

void read_rows(const std::string& path, Recording& recording) {
  std::string header = "tick,id";
  Cells names{"tick", "id"};
  for (const Recording::Column& column : recording.columns) header += "," + names.emplace_back(column.name);

  std::size_t line_number = 0;
  try {
    std::ifstream file = open(path);
    Splitter splitter;
    Framer framer(recording);
    for (std::string line; std::getline(file, line);) {
      ++line_number;
      const Cells row = splitter.split(line);
      if (line_number == 1) {
        need(row == names, "the header is " + shown(line) + ", but must be " + shown(header) +
                               " as the .json file has it, in an uncompressed file");
      } else if (!row.empty()) {
        need(row.size() == names.size(), "a row must have one cell for each column of the header");
        framer.add(row);
      }
    }
    need(!recording.frames.empty(), "the trace has no rows");
    framer.end_frame();
  } catch (const std::exception& error) {
    throw std::runtime_error(path + (line_number ? std::string(":").append(std::to_string(line_number)) : "") + ": " +
                             error.what());
  }
}

}  // namespace

Recording read_recording(const std::string& csv_path) {
  Recording recording;
  describe(std::filesystem::path(csv_path).replace_extension(".json"), recording);
  read_rows(csv_path, recording);
  return recording;
}

}  // namespace bench
