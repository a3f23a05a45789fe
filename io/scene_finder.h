#pragma once

#include "io/locations.h"

namespace cropmap::io {

/// What may be a scene, judged by names alone.
struct FoundScene {
  enum class Form : std::uint8_t { archive, delivery, band_files, raster };

  Form form = Form::raster;
  /// As `map` takes it.
  std::string path;
  /// What people would call it.
  std::string name;
  /// All that are read.
  std::vector<StoredFile> files;
};

struct PassedOver {
  std::string path;
  std::string reason;
};

struct Findings {
  std::vector<FoundScene> scenes;
  /// Images that are no scenes. Other files go without mention.
  std::vector<PassedOver> passed_over;
};

/// Sorts a heap of files into scenes. Unless `colour_wanted`, a colour rendering of a flight is only a preview.
Findings find_scenes(std::vector<StoredFile> files, FolderIndex& index, bool colour_wanted);

}  // namespace cropmap::io
