#include "io/csv.h"

#include <cpl_csv.h>
#include <cpl_vsi_virtual.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/gdal.h"
#include "io/staging.h"
#include "io/text_file.h"
#include "tiling/stream.h"

namespace cropmap::io {
namespace {

using Row = std::vector<std::string>;

std::vector<Row> parse_rows(std::string_view text, const char* separator, const std::string& path) {
  std::vector<GByte> bytes(text.begin(), text.end());
  const VSIVirtualHandleUniquePtr file(VSIFileFromMemBuffer(nullptr, bytes.data(), bytes.size(), 0));
  std::vector<Row> rows;
  CPLErrorReset();
  while (char** cells = CSVReadParseLine3L(file.get(), 0, separator, true, false, false, false)) {
    Row& row = rows.emplace_back();
    for (const char* cell : CPLStringList(cells)) row.push_back(trimmed(cell));
  }
  if (CPLGetLastErrorType() == CE_Failure) throw InputError("{}, row {}: {}", path, rows.size() + 1, gdal_message());
  return rows;
}

bool is_blank(const std::string& cell) { return cell.empty(); }

std::vector<CsvRecord> records_below(const std::vector<Row>& rows, std::size_t header_index, const Row& header,
                                     const std::string& path, bool decimal_commas) {
  for (const std::string& name : header) {
    if (!name.empty() && std::ranges::count(header, name) > 1)
      throw InputError("{} has two columns named '{}'.", path, name);
  }
  std::vector<CsvRecord> records;
  for (std::size_t index = header_index + 1; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (std::ranges::all_of(row, is_blank)) continue;
    CsvRecord& record = records.emplace_back(path, static_cast<int>(index + 1));
    record.decimal_commas = decimal_commas;
    for (const std::string& name : header) record.cells[name];
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (column < header.size()) {
        record.cells[header[column]] = row[column];
      } else if (!row[column].empty()) {
        throw InputError(
            "{}, row {}: '{}' lies beyond the last column. Put quotes round a cell that holds the separator.", path,
            record.row, row[column]);
      }
    }
  }
  return records;
}

std::vector<CsvRecord> parse_with_any(std::string_view text, const std::string& path, const std::vector<Row>& headers) {
  start_gdal();
  for (const char* separator : {",", ";", "\t"}) {
    const std::vector<Row> rows = parse_rows(text, separator, path);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      Row header(rows[index].size());
      std::ranges::transform(rows[index], header.begin(), lower_case);
      const auto is_there = [&](const std::string& name) { return std::ranges::count(header, name) > 0; };
      if (std::ranges::any_of(headers, [&](const Row& required) { return std::ranges::all_of(required, is_there); }))
        return records_below(rows, index, header, path, *separator == ';');
    }
  }
  throw InputError("{} has no header row with the columns {}{}, separated by commas, semicolons or tabs.", path,
                   listed(headers.front()), headers.size() > 1 ? " or " + listed(headers.back()) : "");
}

std::string as_cell(const TableCell& cell) {
  std::string text = cell_text(cell);
  if (!std::holds_alternative<std::string>(cell)) return text;
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_number<double>(text)) text.insert(0, "'");
  return escaped(text, CPLES_CSV);
}

void append_row(const TableRow& row, std::string& text) {
  for (const TableCell& cell : row) (text += as_cell(cell)) += &cell == &row.back() ? '\n' : ',';
}

}  // namespace

std::string CsvRecord::operator[](const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

std::vector<double> CsvRecord::numbers(const std::string& column) const {
  std::string text = (*this)[column];
  if (decimal_commas && text.find('.') == std::string::npos) std::ranges::replace(text, ',', '.');
  const auto parsed = parse_numbers(text);
  if (!parsed || text.find(',') != std::string::npos) {
    throw InputError("{}, row {}: '{}' will not do as the {}. Write plain numbers, with a decimal point.", path, row,
                     (*this)[column], column);
  }
  return *parsed;
}

double CsvRecord::number(const std::string& column) const {
  const std::vector<double> all = numbers(column);
  if (all.size() != 1)
    throw InputError("{}, row {}: the {} must be one number, not '{}'.", path, row, column, (*this)[column]);
  return all[0];
}

bool is_table(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

std::vector<CsvRecord> read_csv(const std::string& path, const std::vector<std::string>& required) {
  return parse_csv(read_text_file(path), path, required);
}

std::vector<CsvRecord> read_csv_with_any(const std::string& path, const std::vector<Row>& headers) {
  constexpr int kLargestMegabytes = 20;
  return parse_with_any(read_text_file(path, kLargestMegabytes), path, headers);
}

std::vector<CsvRecord> parse_csv(std::string_view text, const std::string& path,
                                 const std::vector<std::string>& required) {
  return parse_with_any(text, path, {required});
}

void write_csv(const std::filesystem::path& path, const Table& table) {
  TableRow header(table.columns.size());
  std::ranges::transform(table.columns, header.begin(), &Column::name);
  std::string text;
  append_row(header, text);
  constexpr std::size_t kRowsAtOnce = 1024;
  tiling::stream((table.size + kRowsAtOnce - 1) / kRowsAtOnce,
                 [&](std::size_t part) {
                   std::string rows;
                   for (std::size_t i = part * kRowsAtOnce; i < std::min(table.size, (part + 1) * kRowsAtOnce); ++i)
                     append_row(table.row(i), rows);
                   return rows;
                 },
                 [&](const std::string& rows) { text += rows; });
  // Excel needs the byte order mark to read UTF-8. Scripts are happier without it.
  write_file(path, CPLIsASCII(text.c_str(), text.size()) ? text : "\xEF\xBB\xBF" + text);
}

}  // namespace cropmap::io
