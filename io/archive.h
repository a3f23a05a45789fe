#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "core/progress.h"

namespace cropmap::io {

/// By its name: .tar.gz, .tgz, .tar or .zip.
bool is_archive(const std::filesystem::path& path);

/// Reads an archive once, from start to end, and writes the ordinary files whose names are `wanted` into `folder`.
/// Only the last part of a member's path is used, so nothing can land elsewhere.
void unpack(const std::filesystem::path& archive, const std::filesystem::path& folder,
            const std::function<bool(const std::string& name)>& wanted, Progress& progress);

/// Shows `visit` each member's name, and a way to read a small one, until it returns false.
void look_into(const std::filesystem::path& archive,
               const std::function<bool(const std::string& name, const std::function<std::string()>& read)>& visit);

void write_tar_gz(const std::filesystem::path& path, const std::vector<std::filesystem::path>& files);

}  // namespace cropmap::io
