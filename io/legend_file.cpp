#include "io/legend_file.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"

namespace cropmap::io {
namespace {

MapClass read_class(const CsvRecord& record, const std::string& path) {
  const auto value = parse_number<int>(label_key(record["value"]));
  if (!value) throw InputError("{}, row {}: the value '{}' is not a whole number.", path, record.row, record["value"]);
  if (record["name"].empty()) throw InputError("{}, row {}: the class has no name.", path, record.row);

  const std::string colour_text = record["color"] + record["colour"];
  const auto colour = colour_text.empty() ? default_colour(*value) : parse_colour(colour_text);
  if (!colour) throw InputError("{}, row {}: write the color '{}' as #rrggbb.", path, record.row, colour_text);
  return {*value, record["name"], *colour, split_list(record["labels"] + "|" + record["label"], '|')};
}

}  // namespace

Legend read_legend(const std::string& path) {
  Legend legend;
  for (const CsvRecord& record : read_csv(path, {"value", "name"})) legend.push_back(read_class(record, path));
  validate(legend, path);
  std::ranges::sort(legend, {}, &MapClass::value);
  return legend;
}

void write_legend(const std::filesystem::path& path, const Legend& legend) {
  write_csv(path, {{{"value"}, {"name"}, {"color"}, {"labels"}}, legend.size(), [&](std::size_t index) {
                     const auto& [value, name, colour, labels] = legend[index];
                     return TableRow{value, name, to_hex(colour), joined(labels, "|")};
                   }});
}

}  // namespace cropmap::io
