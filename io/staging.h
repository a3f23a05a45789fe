#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cropmap::io {

/// Makes outputs appear whole or not at all. They are written to a hidden scratch folder on the destination's file
/// system and renamed by `commit`. The folder goes when this object does, or, after a crash, when the next one comes.
class Staging {
 public:
  /// `names` are the files that will land in `folder`. Throws an InputError if one is among `inputs`, or exists
  /// without `overwrite`.
  Staging(const std::filesystem::path& folder, std::vector<std::string> names, bool overwrite,
          const std::vector<std::filesystem::path>& inputs);
  /// For a single file.
  Staging(const std::filesystem::path& file, bool overwrite, const std::vector<std::filesystem::path>& inputs);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to write `name` for now. Files of other names may be kept here too, and are thrown away.
  std::filesystem::path path(const std::string& name) const { return scratch_ / name; }
  /// Where to write the first, or only, file.
  std::filesystem::path path() const { return path(names_.front()); }

  void commit() const;

 private:
  std::filesystem::path folder_;
  std::vector<std::string> names_;
  std::filesystem::path scratch_;
  int lock_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace cropmap::io
