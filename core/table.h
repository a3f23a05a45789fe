#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace cropmap {

/// Empty, or a value of its column's type.
using TableCell = std::variant<std::monostate, std::int64_t, double, std::string>;
using TableRow = std::vector<TableCell>;

template <typename T>
TableCell or_empty(const std::optional<T>& value) {
  return value ? TableCell(*value) : TableCell();
}

/// With at most eight decimals, and never an exponent.
std::string cell_text(const TableCell& cell);

struct Column {
  enum class Type : std::uint8_t { integer, long_integer, real, text };

  std::string name;
  Type type = Type::real;
};

/// Adds a column, with a number after its name if another has that in any letter case.
void add_column(std::vector<Column>& columns, Column column);

/// Its rows are made on demand, from any thread.
struct Table {
  std::vector<Column> columns;
  std::size_t size = 0;
  std::function<TableRow(std::size_t)> row{};
};

}  // namespace cropmap
