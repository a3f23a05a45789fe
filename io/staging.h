#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/scratch_folder.h"

namespace cropmap::io {

/// Makes outputs appear whole or not at all. They are written to a scratch folder on the destination's file system,
/// and renamed by `commit`.
class Staging {
 public:
  /// `names` are the files that will land in `folder`. Throws an InputError if one is among `inputs`, or exists
  /// without `overwrite`.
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

  void commit() const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> names_;
  ScratchFolder scratch_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace cropmap::io
