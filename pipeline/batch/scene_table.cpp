#include "pipeline/batch/scene_table.h"

#include <regex>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/locations.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr std::array kOptions{"date",   "mask",  "gcps", "aot",    "dem",   "height", "heights", "reference-image",
                              "clouds", "gains", "pan",  "panels", "stack", "bands",  "camera",  "scale"};

/// Empty for a column of the user's own. Throws an InputError for one that was probably meant as an option.
std::string option_in(const std::string& column, const std::string& path) {
  static const std::map<std::string, std::string> synonyms{{"controlpoints", "gcps"}, {"aerosoldepth", "aot"}};
  static const std::regex near_miss("mask|gcp|control|aot|aod|aerosol|^dates$|acquisition");
  const std::string name = squeezed(column);
  if (synonyms.contains(name)) return synonyms.at(name);
  bool is_near = std::regex_search(name, near_miss);
  for (const char* option : kOptions) {
    if (squeezed(option) == name) return option;
    is_near = is_near || std::ranges::is_permutation(squeezed(option), name);
  }
  if (is_near)
    throw InputError("{} has the column '{}', which would be ignored. Rename it, such as to date, mask, gcps or aot.",
                     path, column);
  return "";
}

std::string date_in(const io::CsvRecord& record, const std::string& column) {
  // Spreadsheets save a date in their own way. Only those that start with the year cannot be misread.
  static const std::regex pattern(R"((\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))([ T].*)?)");
  const std::string cell = record[column];
  std::smatch parts;
  std::regex_match(cell, parts, pattern);
  std::string date =
      std::format("{}-{:0>2}-{:0>2}", parts.str(1), parts.str(2) + parts.str(4), parts.str(3) + parts.str(5));
  if (!day_of_year(date))
    throw InputError("{}, row {}: write the date as YYYY-MM-DD, not as '{}'.", record.path, record.row, cell);
  return date;
}

std::string value_of(const io::CsvRecord& record, const std::string& column, const std::string& option) {
  if (option == "date") return date_in(record, column);
  if (option == "aot" || option == "height") return std::format("{}", record.number(column));
  std::string cell = record[column];
  if (!names_a_file(option, cell)) return cell;
  const fs::path beside = fs::path(record.path).parent_path() / cell;
  return io::full_path(fs::exists(beside) ? beside.string() : cell);
}

/// By its id, its name, or the end of a path of its own or of its folder.
bool is_meant(const SceneTable::Names& scene, const std::string& cell) {
  const std::string wanted = lower_case(io::without_secrets(cell));
  const std::string ending = fs::path("/" + wanted + "/").lexically_normal();
  return wanted == lower_case(scene.id) || wanted == lower_case(scene.name) ||
         std::ranges::any_of(scene.paths, [&](const std::string& path) {
           const std::string own = fs::path(lower_case(path) + "/").lexically_normal();
           return own.ends_with(ending) || path == io::without_secrets(io::full_path(cell));
         });
}

}  // namespace

SceneTable::SceneTable(std::string path, Progress& progress) : path_(std::move(path)) {
  if (path_.empty()) return;
  std::set<std::string> unknown;
  for (const io::CsvRecord& record : io::read_csv(path_, {"scene"})) {
    if (record["scene"].empty()) throw InputError("{}, row {}: it names no scene.", path_, record.row);
    Row& row = rows_.emplace_back(record.row, record["scene"]);
    for (const auto& [column, cell] : record.cells) {
      const std::string option = option_in(column, path_);
      if (cell.empty() || column == "scene") continue;
      if (option.empty()) {
        unknown.insert(column);
      } else {
        row.settings[option] = {value_of(record, column, option)};
      }
    }
  }
  if (!unknown.empty())
    progress.note(
        std::format("These columns of {} are not used: {}.", path_, listed({unknown.begin(), unknown.end()})));
  if (rows_.empty()) progress.warn(std::format("{} has no rows.", path_));
}

std::vector<Settings> SceneTable::settings_of(const std::vector<Names>& scenes, const Settings& shared,
                                              Progress& progress) const {
  static const std::map<std::string, std::string> replaces{
      {"dem", "height"}, {"height", "dem"}, {"gcps", "reference-image"}, {"reference-image", "gcps"}};
  std::vector<Settings> settings(scenes.size(), shared);
  std::vector<int> row_of(scenes.size());
  std::vector<std::string> unmatched;
  for (const Row& row : rows_) {
    std::vector<std::string> meant;
    for (std::size_t index = 0; index < scenes.size(); ++index) {
      if (!is_meant(scenes[index], row.scene)) continue;
      meant.push_back(std::format("{} ({})", scenes[index].id, scenes[index].paths.front()));
      if (meant.size() == 1 && row_of[index] != 0)
        throw InputError("{}: rows {} and {} are both of {}.", path_, row_of[index], row.number, scenes[index].id);
      row_of[index] = row.number;
      for (const auto& [option, values] : row.settings) {
        if (replaces.contains(option) && !row.settings.contains(replaces.at(option)))
          settings[index].erase(replaces.at(option));
        settings[index][option] = values;
      }
    }
    if (meant.size() > 1)
      throw InputError("{}, row {}: '{}' may be any of {}. Write more of its path, or its id.", path_, row.number,
                       row.scene, listed(meant));
    if (meant.empty()) unmatched.push_back(row.scene);
  }
  if (!unmatched.empty())
    progress.warn(std::format("{} names scenes that are not among the inputs: {}.", path_, listed(unmatched)));
  return settings;
}

}  // namespace cropmap::pipeline
