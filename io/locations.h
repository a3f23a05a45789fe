#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

// Files wherever they are: on a disk, or behind one of GDAL's virtual file systems.
namespace cropmap::io {

struct StoredFile {
  std::string path;
  std::uintmax_t bytes = 0;
  std::chrono::system_clock::time_point changed{};
  /// Differs after any write, even one that keeps the size and puts the time back.
  std::string revision{};
};

/// A URL such as s3://bucket/key in GDAL's spelling, and a local path made absolute.
std::string full_path(const std::string& location);
bool is_remote(const std::string& path);
/// Without the passwords and queries of any URLs in it.
std::string without_secrets(const std::string& text);

/// No value unless it is an ordinary file.
std::optional<StoredFile> find_file(const std::string& path);
/// Whether it has *, ?, [] or **.
bool is_pattern(const std::string& path);
void download(const std::string& path, const std::filesystem::path& target);

/// Lists each folder once. Hidden files are left out, and the rest are sorted by path.
class FolderIndex {
 public:
  /// At any depth, but not in the local folders that are `closed`. Throws an InputError if it cannot be listed.
  std::vector<StoredFile> files_below(const std::string& folder,
                                      const std::function<bool(const std::filesystem::path&)>& closed);
  /// The same for those that a pattern matches, or that lie in a folder that it matches.
  std::vector<StoredFile> files_matching(const std::string& pattern,
                                         const std::function<bool(const std::filesystem::path&)>& closed);
  /// The files whose paths start with `prefix`, in the folder that it names.
  std::vector<StoredFile> files_starting(const std::string& prefix);

 private:
  std::map<std::string, std::vector<StoredFile>> folders_;
};

}  // namespace cropmap::io
