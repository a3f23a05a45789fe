#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/encoding.h"
#include "core/progress.h"
#include "core/source.h"

namespace cropmap::io {

/// Throws an InputError if one of the KEY=VALUE options is unknown.
void check_image_options(const std::vector<std::string>& creation_overrides);

/// Streams `source` to a tiled GeoTIFF. Returns how many values lay more than one step outside what `encoding` holds.
std::int64_t write_image(const Source& source, const std::filesystem::path& path, const Encoding& encoding,
                         const std::vector<std::string>& creation_overrides, Progress& progress);

}  // namespace cropmap::io
