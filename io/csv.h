#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/table.h"

namespace cropmap::io {

struct CsvRecord {
  std::string path;
  /// As a spreadsheet numbers it.
  int row = 0;
  /// Trimmed, by lower-case column name.
  std::map<std::string, std::string> cells;

  /// Spreadsheets that part cells by semicolons write decimal commas.
  bool decimal_commas = false;

  /// Empty if the table has no such column.
  std::string operator[](const std::string& column) const;
  /// These throw an InputError that names the cell unless it holds one number, or any count of them between spaces.
  double number(const std::string& column) const;
  std::vector<double> numbers(const std::string& column) const;
};

/// By its name: .csv, .tsv or .txt.
bool is_table(const std::filesystem::path& path);

/// Reads a small UTF-8 table. Its header is the first row that has all the `required` columns, separated by commas,
/// semicolons or tabs. Rows above it and blank rows are skipped.
std::vector<CsvRecord> read_csv(const std::string& path, const std::vector<std::string>& required);

/// The same for a longer table, whose header has any of several sets of columns.
std::vector<CsvRecord> read_csv_with_any(const std::string& path, const std::vector<std::vector<std::string>>& headers);

/// The same for a table in memory, which messages call `path`.
std::vector<CsvRecord> parse_csv(std::string_view text, const std::string& path,
                                 const std::vector<std::string>& required);

/// Writes a table that spreadsheets open with its text intact, and in which they find no formula.
void write_csv(const std::filesystem::path& path, const Table& table);

}  // namespace cropmap::io
