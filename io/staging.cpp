#include "io/staging.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "core/error.h"
#include "core/progress.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

std::string system_message() { return std::generic_category().message(errno); }

void refuse_if_input(const fs::path& target, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  for (const fs::path& input : inputs) {
    if (fs::equivalent(input, target, ignored)) throw InputError("{} is also an input. Choose another output.", target);
  }
}

void check_replaceable(const fs::path& target, bool overwrite, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (!target.has_filename() && fs::exists(target, ignored)) {
    const std::string inside = fs::canonical(target) / "";
    for (const fs::path& input : inputs) {
      if ((fs::weakly_canonical(input) / "").string().starts_with(inside))
        throw InputError("{} holds the input {}. Choose another output.", target, input);
    }
    if (!overwrite) throw InputError("{} exists. Add --overwrite to replace it.", target);
    return;
  }
  if (fs::is_directory(target, ignored)) throw InputError("{} is a folder. Give -o the name of a file.", target);
  if (!fs::exists(target, ignored)) return;
  if (!fs::is_regular_file(target, ignored))
    throw InputError("{} is not an ordinary file. Choose another output.", target);
  refuse_if_input(target, inputs);
  if (!overwrite) throw InputError("{} exists. Add --overwrite to replace it.", target);
}

}  // namespace

fs::path nearest_existing(const fs::path& folder) {
  fs::path parent = fs::absolute(folder);
  std::error_code ignored;
  while (!fs::exists(parent, ignored)) parent = parent.parent_path();
  if (!fs::is_directory(parent)) throw InputError("{} is a file, so it cannot hold the output.", parent);
  return parent;
}

Staging::Staging(const fs::path& folder, std::vector<std::string> names, bool overwrite,
                 const std::vector<fs::path>& inputs)
    : folder_(folder.empty() ? "." : folder), names_(std::move(names)), scratch_(nearest_existing(folder_)) {
  for (const std::string& name : names_) check_replaceable(folder_ / name, overwrite, inputs);
}

Staging::Staging(const fs::path& file, bool overwrite, const std::vector<fs::path>& inputs)
    : Staging(file.parent_path(), {file.filename()}, overwrite, inputs) {
  if (!file.has_filename()) throw InputError("'{}' is not the name of a file.", file);
}

void Staging::protect(const std::vector<fs::path>& inputs) const {
  for (const std::string& name : names_) refuse_if_input(folder_ / name, inputs);
}

void Staging::commit(const std::vector<std::string>& unwritten) const {
  const auto is_written = [&](const std::string& name) { return std::ranges::count(unwritten, name) == 0; };
  for (const std::string& name : names_) {
    if (is_written(name)) flush_to_disk(path(name));
  }
  throw_if_stop_requested();
  fs::create_directories(folder_);
  for (const std::string& name : names_) {
    if (!is_written(name)) {
      fs::remove(folder_ / name);
      continue;
    }
    if (name.ends_with('/') && fs::exists(folder_ / name)) fs::rename(folder_ / name, path("replaced-" + name));
    for (const char* suffix : kCompanions) fs::remove(folder_ / (name + suffix));
    for (const char* extension : {".prj", ".qpj", ".qix", ".sbn", ".sbx"}) {
      if (name.ends_with(".shp")) fs::remove((folder_ / name).replace_extension(extension));
    }
    fs::rename(path(name), folder_ / name);
    const std::string companion = name + ".aux.xml";
    if (fs::exists(path(companion))) fs::rename(path(companion), folder_ / companion);
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw Error("Could not write {}: {}", path.filename(), system_message());
}

void flush_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = descriptor >= 0 && ::fsync(descriptor) == 0;
  const std::string reason = system_message();
  if (descriptor >= 0) ::close(descriptor);
  if (!flushed) throw Error("Could not write {}: {}", path.filename(), reason);
}

void flush_folder(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_symlink()) flush_to_disk(entry);
  }
  flush_to_disk(folder);
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const ScratchFolder scratch(path.parent_path());
  const fs::path staged = scratch.path() / path.filename();
  write(staged);
  flush_to_disk(staged);
  fs::rename(staged, path);
}

}  // namespace cropmap::io
