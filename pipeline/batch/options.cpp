#include "pipeline/batch/options.h"

#include <set>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::pipeline {

std::vector<std::string> as_words(const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, values] : settings) {
    if (values.empty()) words.push_back("--" + name);
    for (const std::string& value : values) words.push_back(std::format("--{}={}", name, value));
  }
  return words;
}

bool names_a_file(const std::string& option, const std::string& value) {
  static const std::set<std::string> always{"dem",  "gcps", "reference-image", "calibration", "panels",
                                            "mask", "pan",  "stack",           "clip",        "zones"};
  return always.contains(option) || (option == "camera" && std::filesystem::is_regular_file(value));
}

}  // namespace cropmap::pipeline
