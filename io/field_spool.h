#pragma once

#include <filesystem>
#include <fstream>
#include <functional>

#include "core/field.h"

namespace cropmap::io {

/// Keeps fields in a file, which is made when the first one comes. Batch folders store these.
class FieldSpool {
 public:
  explicit FieldSpool(std::filesystem::path path) : path_(std::move(path)) {}

  void add(const Field& field);
  void close();
  /// Hands them back in the same order, and removes the file.
  void drain(const std::function<void(Field)>& consume);

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

/// Hands on the fields of a spool that was closed, in order. One without a file has none.
void read_spool(const std::filesystem::path& path, const std::function<void(Field)>& consume);

}  // namespace cropmap::io
