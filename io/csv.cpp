#include "io/csv.h"

#include <cpl_csv.h>
#include <cpl_vsi_virtual.h>

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/gdal.h"
#include "io/staging.h"
#include "io/text_file.h"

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
                                     const std::string& path) {
  for (const std::string& name : header) {
    if (!name.empty() && std::ranges::count(header, name) > 1)
      throw InputError("{} has two columns named '{}'.", path, name);
  }
  std::vector<CsvRecord> records;
  for (std::size_t index = header_index + 1; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (std::ranges::all_of(row, is_blank)) continue;
    CsvRecord& record = records.emplace_back(path, static_cast<int>(index + 1));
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

std::string as_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_number<double>(text)) text.insert(0, "'");
  return escaped(text, CPLES_CSV);
}

}  // namespace

std::string CsvRecord::operator[](const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

std::vector<double> CsvRecord::numbers(const std::string& column) const {
  const std::string text = (*this)[column];
  const auto parsed = parse_numbers(text);
  if (!parsed || text.find(',') != std::string::npos) {
    throw InputError("{}, row {}: '{}' will not do as the {}. Write plain numbers, with a decimal point.", path, row,
                     text, column);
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

std::vector<CsvRecord> parse_csv(std::string_view text, const std::string& path,
                                 const std::vector<std::string>& required) {
  start_gdal();
  for (const char* separator : {",", ";", "\t"}) {
    const std::vector<Row> rows = parse_rows(text, separator, path);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      Row header(rows[index].size());
      std::ranges::transform(rows[index], header.begin(), lower_case);
      if (std::ranges::all_of(required, [&](const auto& name) { return std::ranges::count(header, name) > 0; })) {
        return records_below(rows, index, header, path);
      }
    }
  }
  throw InputError("{} has no header row with the columns {}, separated by commas, semicolons or tabs.", path,
                   listed(required));
}

void write_csv(const std::filesystem::path& path, const std::vector<std::vector<std::string>>& rows) {
  std::string text;
  for (const Row& row : rows) {
    for (const std::string& cell : row) text += as_cell(cell) + (&cell == &row.back() ? '\n' : ',');
  }
  // Excel needs the byte order mark to read UTF-8. Scripts are happier without it.
  write_file(path, CPLIsASCII(text.c_str(), text.size()) ? text : "\xEF\xBB\xBF" + text);
}

}  // namespace cropmap::io
