#pragma once

#include <filesystem>
#include <vector>

namespace cropmap::io {

/// The files in `folder` and up to `depth` levels below it, sorted, without hidden ones.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder, int depth);

/// By its name.
bool is_tiff(const std::filesystem::path& path);

}  // namespace cropmap::io
