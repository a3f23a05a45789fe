#pragma once

#include "io/locations.h"

namespace cropmap::io {

/// A raster or vector file first, and then the others that say what it holds: its side files, and a VRT's sources.
/// What viewers leave beside a file, such as overviews, styles and statistics, is not among them.
std::vector<StoredFile> dataset_files(const StoredFile& main, FolderIndex& index);

struct Fingerprint {
  /// A SHA-256 that no renaming changes.
  std::string digest;
  /// A large file is only sampled, so its digest may miss a change.
  bool of_all = true;
};

Fingerprint fingerprint_of(const StoredFile& file);

}  // namespace cropmap::io
