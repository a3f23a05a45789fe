#pragma once

#include <string>

namespace cropmap::io {

/// A small text file that a user wrote, with plain line ends and spaces and no byte order mark. Throws an InputError
/// unless it is UTF-8 and no larger than the limit.
std::string read_text_file(const std::string& path, int most_megabytes = 1);

}  // namespace cropmap::io
