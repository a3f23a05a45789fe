#include "io/folders.h"

#include <algorithm>
#include <set>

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

std::vector<fs::path> photos_under(const fs::path& folder) {
  constexpr int kDeepest = 32;
  static const std::set<std::string> extensions{
      ".aae",  ".csv", ".db",  ".gpkg",        ".html", ".ini", ".jgw",  ".json", ".lnk", ".log",  ".md",
      ".onnx", ".pgw", ".qml", ".safetensors", ".tfw",  ".txt", ".xlsx", ".xml",  ".xmp", ".yaml", ".yml"};
  static const std::set<std::string> names{"__macosx", "@eadir", "$recycle.bin",     "icon\r",
                                           "license",  "readme", kPredictionPictures};
  std::vector<fs::path> files = files_under(folder, kDeepest);
  // A set is often put together from links to its classes' folders. Deeper links are not followed, as they may loop.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_symlink() && entry.is_directory() && !entry.path().filename().string().starts_with('.'))
      std::ranges::move(files_under(entry, kDeepest), std::back_inserter(files));
  }
  std::ranges::sort(files);
  std::erase_if(files, [&](const fs::path& file) {
    const fs::path below = file.lexically_relative(folder);
    return extensions.contains(lower_case(file.extension().string())) || file.string().ends_with(":Zone.Identifier") ||
           std::ranges::any_of(below, [](const fs::path& part) { return names.contains(lower_case(part.string())); });
  });
  return files;
}

fs::path entry_called(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (lower_case(entry.path().filename().string()) == name) return entry.path();
    }
  }
  return {};
}

bool is_tiff(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".tif" || extension == ".tiff";
}

}  // namespace cropmap::io
