#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "io/scratch_folder.h"

namespace cropmap::io {

/// GDAL, QGIS and SQLite would apply these companions of an old file to the one that replaces it.
constexpr std::array kCompanions{".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal"};

/// Makes outputs appear whole or not at all. They are written to a scratch folder on the destination's file system,
/// and renamed by `commit`.
class Staging {
 public:
  /// `names` are the files that will land in `folder`; one that ends in a slash is a folder. Throws an InputError if
  /// one is among `inputs`, or exists without `overwrite`.
  Staging(const std::filesystem::path& folder, std::vector<std::string> names, bool overwrite,
          const std::vector<std::filesystem::path>& inputs);
  /// For a single file.
  Staging(const std::filesystem::path& file, bool overwrite, const std::vector<std::filesystem::path>& inputs);

  /// For inputs that come to light later.
  void protect(const std::vector<std::filesystem::path>& inputs) const;

  /// Where to write `name` for now. Files of other names may be kept here too, and are thrown away.
  std::filesystem::path path(const std::string& name) const { return scratch_.path() / name; }
  /// Where to write the first, or only, file.
  std::filesystem::path path() const { return path(names_.front()); }

  /// What an earlier run left under an `unwritten` name is removed.
  void commit(const std::vector<std::string>& unwritten = {}) const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> names_;
  ScratchFolder scratch_;
};

/// `folder`, or the nearest above it that exists. A destination is made only on success, so that a failed run leaves
/// nothing at all.
std::filesystem::path nearest_existing(const std::filesystem::path& folder);

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// So that it survives a power cut. For a folder, that is its list of names.
void flush_to_disk(const std::filesystem::path& path);
/// The folder and the files in it.
void flush_folder(const std::filesystem::path& folder);

/// Puts what `write` leaves at the path it is given in place of `path`, whole or not at all, even while stopping.
void replace_file(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write);

}  // namespace cropmap::io
