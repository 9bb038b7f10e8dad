#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "truth.hpp"

namespace bench {

/// A trace as its two files give it.
struct Recording {
  struct Column {
    std::string name;
    double precision = 0;  ///< 0 for an integer.
    double wrap = 0;
  };
  struct Frame {
    std::vector<Index> live, despawned;
    std::vector<std::int64_t> steps;  ///< A row for each live entity.
  };

  int tick_rate = 0;
  std::vector<Column> columns;
  std::vector<Frame> frames;
  Index entities = 0;  ///< They are numbered in order of appearance. An ID that comes back is a new entity.
};

/// Reads NAME.csv, with a row for each live entity on each tick, and NAME.json. Throws for a bad file.
Recording read_recording(const std::string& csv_path);

}  // namespace bench
