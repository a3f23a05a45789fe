#pragma once

#include "inference/contract.h"
#include "pipeline/region/edition.h"
#include "pipeline/region/region_report.h"

namespace cropmap::pipeline {

constexpr const char* kMisplaced =
    "It lies too far from the other scenes for their CRS. Choose another with --crs, or map it in a region of its own.";

struct RegionRequest {
  RegionOptions options;
  /// Stand for the contents of those files.
  std::string clip_key;
  std::string zones_key;
  std::string model_key;
  std::filesystem::path model_path;
  inference::Contract contract;
  /// Sorted by id. At least one has a record.
  std::vector<SceneNote> scenes;
  /// The options as the user gave them, for the record.
  Report given;

  /// That of the edition that it leads to.
  std::string key() const;
};

struct RegionResult {
  Edition edition;
  std::size_t cells_made = 0;
};

/// Makes and publishes the edition after `earlier`. The caller holds the region's lock.
RegionResult publish_region(RegionRequest request, const Edition& earlier, const BatchFolder& folder, Progress& user);

}  // namespace cropmap::pipeline
