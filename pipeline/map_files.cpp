#include "pipeline/map_files.h"

#include <algorithm>

#include "core/error.h"

namespace cropmap::pipeline {

std::vector<std::string> files_for(const std::vector<std::string>& only, bool with_zones) {
  std::vector<std::string> all{kClasses,   kClassStyle, kConfidence, kFields, kAreas,
                               kZoneTable, kZoneShapes, kPage,       kItem};
  const auto product = [](const std::string& file) { return std::filesystem::path(file).stem().string(); };
  for (const std::string& name : only) {
    if (name == "zones" && !with_zones) throw InputError("--only zones needs --zones.");
    if (std::ranges::count(all, name, product) == 0)
      throw InputError("--only takes classes, confidence, fields, areas, zones, report and item, not '{}'.", name);
  }
  std::erase_if(all, [&](const std::string& file) {
    return product(file) == "zones" ? !with_zones : !only.empty() && std::ranges::count(only, product(file)) == 0;
  });
  return all;
}

}  // namespace cropmap::pipeline
