#pragma once

#include <filesystem>
#include <format>
#include <stdexcept>
#include <string>
#include <utility>

template <>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): C++26 has this one, and then it goes
struct std::formatter<std::filesystem::path> : std::formatter<std::string> {
  auto format(const std::filesystem::path& path, std::format_context& context) const {
    return std::formatter<std::string>::format(path.string(), context);
  }
};

namespace cropmap {

/// The work failed for a reason other than the user's input, such as a full disk.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(std::format_string<Args...> message, Args&&... args)
      : std::runtime_error(std::format(message, std::forward<Args>(args)...)) {}
};

/// The user can mend this. The message says what is wrong, in which file, and what to do.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace cropmap
