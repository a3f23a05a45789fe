#include "pipeline/batch/monitoring.h"

#include <boost/algorithm/string/replace.hpp>

#include "core/error.h"
#include "pipeline/report/facts.h"

namespace cropmap::pipeline {
namespace {

std::string label(const char* name, const std::string& value) {
  // By way of JSON, which mends text that is not UTF-8.
  std::string text = Report::parse(as_text(value));
  for (const auto& [plain, escaped] : {std::pair("\\", R"(\\)"), std::pair("\"", R"(\")"), std::pair("\n", R"(\n)")})
    boost::replace_all(text, plain, escaped);
  return std::format(R"({}="{}")", name, text);
}

}  // namespace

Table status_table(const Discovery& found) {
  std::vector<TableRow> rows;
  rows.reserve(found.scenes.size() + found.unreadable.size());
  for (const BatchScene& scene : found.scenes)
    rows.push_back({scene.id, to_string(scene.status), scene.date, std::round(scene.seconds * 100) / 100, scene.path(),
                    scene.reason});
  for (const auto& [path, reason] : found.unreadable) {
    const std::string plain = io::without_secrets(path);
    rows.push_back({plain, to_string(Status::failed), "", 0.0, plain, io::without_secrets(reason)});
  }
  return {{{"scene"}, {"status"}, {"date"}, {"seconds"}, {"path"}, {"reason"}}, rows.size(), [rows](std::size_t index) {
            return rows[index];
          }};
}

std::string metrics_text(const Report& run, const Edition& published, const BatchFolder& folder) {
  std::string text;
  std::string name;
  const auto start = [&](const char* metric, const char* help) {
    name = std::format("cropmap_batch_{}", metric);
    text += std::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, help);
  };
  const auto add = [&](double value, const std::string& labels = "") {
    text += std::format("{}{{{}{}{}}} {:.3f}\n", name, label("folder", folder.root()), labels.empty() ? "" : ",",
                        labels, value);
  };
  start("exit_code", "The last run's exit code.");
  add(run["exit_code"]);
  start("last_run_timestamp_seconds", "When the last run ended.");
  add(seconds_now());
  start("duration_seconds", "How long it took.");
  add(run["seconds"]);
  if (run.contains("counts")) {
    start("held_back", "Whether it kept the previous map, so as not to lose ground.");
    add(run["region"] == "held back" ? 1 : 0);
    start("scenes", "Its scenes by status.");
    for (const auto& [status, count] : run["counts"].items()) add(count, label("status", status));
  }
  if (published.key.empty()) return text;
  start("published_timestamp_seconds", "When the regional map was published.");
  add(published.published_at);
  start("hectares", "Its area by class.");
  for (const Record& row : published.areas["areas"]) add(row["area_ha"], label("class", row["class_name"]));
  return text;
}

}  // namespace cropmap::pipeline
