#pragma once

#include <filesystem>
#include <fstream>
#include <functional>

#include "core/field.h"

namespace cropmap::io {

/// Keeps fields in a scratch file, which is made when the first one comes.
class FieldSpool {
 public:
  explicit FieldSpool(std::filesystem::path path) : path_(std::move(path)) {}

  void add(const Field& field);
  /// Hands them back in the same order, and removes the file.
  void drain(const std::function<void(Field)>& consume);

 private:
  std::filesystem::path path_;
  std::fstream file_;
  std::size_t count_ = 0;
};

}  // namespace cropmap::io
