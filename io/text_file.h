#pragma once

#include <string>

namespace cropmap::io {

/// A small text file that a user wrote, with plain line ends and spaces and no byte order mark. Throws an InputError
/// unless it is UTF-8 of at most 1 MB.
std::string read_text_file(const std::string& path);

}  // namespace cropmap::io
