#include "io/folders.h"

#include <algorithm>

#include "core/text.h"

namespace cropmap::io {

namespace fs = std::filesystem;

std::vector<fs::path> files_under(const fs::path& folder, int depth) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (fs::recursive_directory_iterator
           entry(folder.empty() ? "." : folder, fs::directory_options::skip_permission_denied, ignored),
       end;
       entry != end; entry.increment(ignored)) {
    const bool hidden = entry->path().filename().string().starts_with('.');
    if (hidden || entry.depth() >= depth) entry.disable_recursion_pending();
    if (!hidden && entry->is_regular_file(ignored)) files.push_back(entry->path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_tiff(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".tif" || extension == ".tiff";
}

}  // namespace cropmap::io
