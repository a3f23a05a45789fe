#pragma once

#include <filesystem>
#include <vector>

namespace cropmap::io {

/// Where `predict` puts its pictures, which a later run must not take for photos.
constexpr const char* kPredictionPictures = "gallery_files";

/// The files in `folder` and up to `depth` levels below it, sorted, without hidden ones.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder, int depth);

/// Those at any depth that may be photos: all but documents, side files and what operating systems leave behind.
std::vector<std::filesystem::path> photos_under(const std::filesystem::path& folder);

/// The first of the `names` that `folder` has, in any letter case; empty if it has none.
std::filesystem::path entry_called(const std::filesystem::path& folder, std::initializer_list<const char*> names);

/// By its name.
bool is_tiff(const std::filesystem::path& path);

}  // namespace cropmap::io
