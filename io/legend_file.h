#pragma once

#include <filesystem>
#include <string>

#include "core/legend.h"

// A legend as a CSV with the columns value, name, color and labels. The last two are optional.
namespace cropmap::io {

/// The classes come back in order of value.
Legend read_legend(const std::string& path);
void write_legend(const std::filesystem::path& path, const Legend& legend);

}  // namespace cropmap::io
