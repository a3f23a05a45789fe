#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// SHA-256 in hexadecimal, as sha256sum prints it.
namespace cropmap::io {

std::string sha256_of_text(std::string_view text);
std::string sha256_of_file(const std::filesystem::path& path);

}  // namespace cropmap::io
