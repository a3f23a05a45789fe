#include "core/table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>

#include "core/text.h"

namespace cropmap {

std::string cell_text(const TableCell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  const auto* number = std::get_if<double>(&cell);
  if (number == nullptr) return "";
  if (*number == 0) return "0";
  std::array<char, 330> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), *number, std::chars_format::fixed, 8).ptr;
  while (end[-1] == '0') --end;
  return {digits.cbegin(), end[-1] == '.' ? end - 1 : end};
}

void add_column(std::vector<Column>& columns, Column column) {
  const std::string wanted = column.name;
  const auto taken = [&](const Column& other) { return lower_case(other.name) == lower_case(column.name); };
  for (int number = 2; std::ranges::any_of(columns, taken); ++number)
    column.name = std::format("{}_{}", wanted, number);
  columns.push_back(std::move(column));
}

}  // namespace cropmap
