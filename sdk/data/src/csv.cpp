#include <csv.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include <tandem/data/table.hpp>

#include "base/json_text.hpp"
#include "base/native_path.hpp"
#include "cell.hpp"

namespace tandem::data {
namespace {

Result<std::string> contents_of(const Source& source) {
  if (source.text) return *source.text;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(native_path(source.name), ignored))
    return Error{ErrorCode::not_found, source.name + ": there is no such file"};
  const std::ifstream file(native_path(source.name), std::ios::binary);
  if (!file) return Error{ErrorCode::io, source.name + ": the file cannot be read"};
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

/// UTF-16 and a workbook's own format are full of zero bytes, which would be valid UTF-8.
bool is_utf8_text(const std::string& cell) {
  if (std::ranges::all_of(cell, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) return true;
  return cell.find('\0') == std::string::npos && is_utf8(cell);
}

/// Splits a file into rows. It hands libcsv one line at a time, so that each row and error has a line number.
class CsvRows {
 public:
  explicit CsvRows(std::string_view text) : rest_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {
    const std::size_t start = std::min(rest_.find_first_not_of(" \r\n"), rest_.size());
    const std::size_t found = rest_.find_first_of(",;\t\r\n", start);
    if (found != std::string_view::npos && (rest_[found] == ';' || rest_[found] == '\t')) separator_ = rest_[found];
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, separator_);
    csv_set_blk_size(&parser_, 1 << 20);
  }
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  /// Spreadsheets separate cells with semicolons in the countries that write 1,5.
  char decimal_mark() const { return separator_ == ';' ? ',' : '.'; }
  /// The line on which the last row began.
  std::size_t line() const { return first_line_; }

  /// The next row that is not blank, without the empty cells at its end. It has no cells at the end of the file.
  Result<std::vector<std::string>> next() {
    cells_.clear();
    while (cells_.empty() && !rest_.empty()) {
      if (const Status parsed = parse_row(); !parsed) return parsed.error();
      while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    }
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (!is_utf8_text(cells_[i])) return in_cell(i, not_utf8);
    }
    return std::move(cells_);
  }

 private:
  static constexpr const char* not_utf8 =
      R"(it is not UTF-8, but perhaps UTF-16, Windows-1252 or a workbook; save the file as "CSV UTF-8")";

  static Error in_cell(std::size_t column, const char* message) {
    return {ErrorCode::malformed, "column " + std::to_string(column + 1) + ": " + message};
  }

  Status parse_row() {
    const auto on_cell = [](void* text, std::size_t size, void* self) {
      static_cast<CsvRows*>(self)->cells_.emplace_back(std::string_view(static_cast<const char*>(text), size));
    };
    const auto on_row = [](int, void* self) { static_cast<CsvRows*>(self)->is_in_row_ = false; };
    first_line_ = lines_ + 1;
    std::string line = take_line();
    if (line.find_first_not_of(" \t\n") == std::string::npos) return {};
    for (is_in_row_ = true;; line = take_line()) {
      const bool is_sound = csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this) == line.size();
      if (is_sound && !is_in_row_) return {};
      if (is_sound && !rest_.empty()) continue;
      if (!is_utf8_text(line)) return in_cell(cells_.size(), not_utf8);
      return in_cell(cells_.size(), R"(a quote is out of place or not closed; write 5" nail as "5"" nail")");
    }
  }

  /// With \n at its end, whatever the file has there.
  std::string take_line() {
    const std::string_view line = rest_.substr(0, rest_.find_first_of("\r\n"));
    rest_.remove_prefix(line.size());
    if (!rest_.empty()) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    ++lines_;
    return std::string(line) + '\n';
  }

  std::string_view rest_;
  char separator_ = ',';
  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool is_in_row_ = false;
  std::size_t lines_ = 0;
  std::size_t first_line_ = 1;
};

Result<EntityRow> read_row(TableReader& reader, std::size_t columns, const std::vector<std::string>& texts,
                           CellReader& values) {
  if (texts.size() > columns) {
    return reader.in_column(texts.size() - 1, {ErrorCode::malformed,
                                               "it has a value, but the column has no name; if a cell holds the "
                                               "character that separates cells, put it in quotes"});
  }
  std::vector<Property> cells(columns);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    Result<Property> cell = values.read(texts[i], reader.type_of(i));
    if (!cell) return reader.in_column(i, cell.error());
    cells[i] = *std::move(cell);
  }
  return reader.read(cells);
}

Result<std::vector<EntityRow>> read_rows(const Schema& schema, CsvRows& file, const TableOptions& options) {
  const Result<std::vector<std::string>> names = file.next();
  if (!names) return names.error();
  if (names->empty()) return Error{ErrorCode::malformed, "the file is empty; its first line must name the columns"};
  Result<TableReader> reader = TableReader::with_columns(schema, *names, options);
  if (!reader) return Error{reader.error().code, reader.error().message + ". The first line must name the columns"};
  if (!options.type && !reader->has_type_column())
    return Error{ErrorCode::not_found, "no column is named type; add one, or give the table a `type` for all its rows"};

  CellReader values(file.decimal_mark());
  std::vector<EntityRow> rows;
  while (true) {
    const Result<std::vector<std::string>> texts = file.next();
    if (!texts) return texts.error();
    if (texts->empty()) return rows;
    Result<EntityRow> row = read_row(*reader, names->size(), *texts, values);
    if (!row) return row.error();
    rows.push_back(*std::move(row));
  }
}

}  // namespace

Result<std::vector<EntityRow>> read_csv(const Schema& schema, const Source& source, const TableOptions& options) {
  const Result<std::string> text = contents_of(source);
  if (!text) return text.error();
  CsvRows file(*text);
  Result<std::vector<EntityRow>> rows = read_rows(schema, file, options);
  if (rows) return rows;
  return Error{rows.error().code, source.name + ":" + std::to_string(file.line()) + ": " + rows.error().message};
}

Result<std::vector<EntityId>> load_csv(EntityManager& entities, const Source& source, const TableOptions& options) {
  const Result<std::vector<EntityRow>> rows = read_csv(entities.schema(), source, options);
  if (!rows) return rows.error();
  return create_rows(entities, *rows);
}

}  // namespace tandem::data
