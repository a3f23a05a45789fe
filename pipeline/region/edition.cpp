#include "pipeline/region/edition.h"

#include <fstream>
#include <set>

#include "core/error.h"
#include "io/staging.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPrevious = "previous";

/// Replaces whatever file is at `path`.
void link_to(const fs::path& target, const fs::path& path, const BatchFolder& folder) {
  std::error_code failure;
  if (fs::read_symlink(path, failure) == target) return;
  const fs::path staged = folder.state("link");
  fs::remove(staged);
  fs::create_symlink(target, staged, failure);
  if (failure) throw Error("Could not make the symbolic link {}: {}", path, failure.message());
  // A copy of the folder may have turned links into what they led to.
  if (fs::is_directory(fs::symlink_status(path))) fs::remove_all(path);
  fs::rename(staged, path);
}

fs::path link_target(const std::string& file, const BatchFolder& folder) {
  return folder.current().lexically_relative(folder.root()) / file;
}

}  // namespace

Edition read_edition(const BatchFolder& folder) {
  const bool existed = fs::exists(folder.current());
  const Record record = read_record(folder.current() / Edition::kRecord);
  if (!record.is_null()) return record;
  // Without it, nothing would keep a smaller map from replacing this one.
  if (existed)
    throw Error("The record in {} cannot be read. To make the region anew from its scenes, delete that link.",
                folder.current());
  return {};
}

bool is_intact(const Edition& edition, const BatchFolder& folder) {
  const auto is_there = [&](const std::string& file) {
    std::error_code missing;
    if (!fs::equivalent(folder.root() / file, folder.current() / file, missing)) return false;
    if (!file.ends_with(".vrt")) return true;
    // A viewer that may write saves its old VRT over the new one when it closes.
    std::ifstream stream(folder.root() / file);
    return std::string(std::istreambuf_iterator(stream), {}).find(edition.run) != std::string::npos;
  };
  return std::ranges::all_of(edition.files, is_there) &&
         std::ranges::all_of(edition.cells, [&](const std::string& cell) { return fs::exists(folder.cells() / cell); });
}

fs::path start_edition(const BatchFolder& folder) {
  const fs::path draft = folder.editions() / std::format("{:%Y%m%dT%H%M%S}", std::chrono::system_clock::now());
  fs::create_directory(draft);
  link_to(folder.cells().lexically_relative(draft), draft / "cells", folder);
  return draft;
}

void publish(const Edition& edition, const Edition& earlier, const fs::path& draft, const BatchFolder& folder) {
  using enum fs::perms;
  write_record(draft / Edition::kRecord, edition);
  // GDAL and QGIS write statistics into what they show, which by then may be a later edition.
  for (const std::string& file : edition.files)
    fs::permissions(draft / file, owner_write | group_write | others_write, fs::perm_options::remove);
  io::flush_folder(draft);
  for (const fs::path& parent : {folder.editions(), folder.cells()}) io::flush_to_disk(parent);
  throw_if_stop_requested();

  // These lead to the earlier edition, or nowhere, until the one link below changes.
  for (const std::string& file : edition.files) link_to(link_target(file, folder), folder.root() / file, folder);
  for (const std::string& cell : earlier.cells) {
    std::error_code missing;
    if (!std::ranges::binary_search(edition.cells, cell))
      fs::last_write_time(folder.cells() / cell, fs::file_time_type::clock::now(), missing);
  }
  if (fs::is_symlink(folder.current())) link_to(fs::read_symlink(folder.current()), folder.state(kPrevious), folder);
  io::flush_to_disk(folder.root());
  link_to(draft.lexically_relative(folder.current().parent_path()), folder.current(), folder);
  io::flush_to_disk(folder.current().parent_path());

  for (const std::string& file : edition.files) {
    for (const char* suffix : io::kCompanions) {
      if (std::ranges::count(edition.files, file + suffix) == 0) fs::remove(folder.root() / (file + suffix));
    }
  }
}

void sweep(const Edition& published, const BatchFolder& folder) {
  constexpr std::chrono::hours kGrace{24};
  std::error_code ignored;
  for (const std::string& name : names_in(folder.root())) {
    const fs::path path = folder.root() / name;
    if (fs::read_symlink(path, ignored) == link_target(name, folder) && !fs::exists(path)) fs::remove(path);
  }
  const bool keep_previous = !is_older(folder.current(), kGrace);
  for (const std::string& name : names_in(folder.editions())) {
    const fs::path path = folder.editions() / name;
    if (!fs::equivalent(path, folder.current(), ignored) &&
        !(keep_previous && fs::equivalent(path, folder.state(kPrevious), ignored)))
      fs::remove_all(path, ignored);
  }
  for (const std::string& name : names_in(folder.cells())) {
    if (!std::ranges::binary_search(published.cells, name) && is_older(folder.cells() / name, kGrace))
      fs::remove_all(folder.cells() / name, ignored);
  }
}

}  // namespace cropmap::pipeline
