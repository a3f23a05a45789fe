#pragma once

#include <filesystem>
#include <string>

// GDAL's TIFF writers do not always report a failed write, and then leave a file with holes. So files are written
// through a virtual file system that sees every failure.
namespace cropmap::io {

/// The name under which GDAL is to write `path`.
std::string watched(const std::filesystem::path& path);

/// The errno of a write that failed in the folder of `path`, which may be a watched name; 0 if none did.
int write_failure(const std::filesystem::path& path);

}  // namespace cropmap::io
