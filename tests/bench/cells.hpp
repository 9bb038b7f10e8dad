#pragma once

#include <cstdio>
#include <initializer_list>
#include <string>

namespace bench {

/// Prints numbers as lines of `table | row | column | number`, which tests/bench/run lays out for docs/performance.md.
/// A table is named by its top left cell, and the numbers of one cell are shown with slashes between them.
inline void print_cell(const std::string& table, const std::string& row, const std::string& column,
                       std::initializer_list<double> numbers) {
  for (const double number : numbers)
    std::printf("%s | %s | %s | %g\n", table.c_str(), row.c_str(), column.c_str(), number);
}

inline void print_cell(const std::string& table, const std::string& row, std::size_t size,
                       std::initializer_list<double> numbers) {
  print_cell(table, row, std::to_string(size), numbers);
}

}  // namespace bench
