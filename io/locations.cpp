#include "io/locations.h"

#include <cpl_vsi_error.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <regex>
#include <set>

#include "core/error.h"
#include "core/progress.h"
#include "core/text.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;
using Listing = std::unique_ptr<VSIDIR, decltype(&VSICloseDir)>;
using Clock = std::chrono::system_clock;

bool is_web_address(const std::string& path) { return path.starts_with("/vsicurl"); }

std::string storage_message() {
  const std::string message = VSIGetLastErrorMsg();
  return message.empty() ? gdal_message() : message;
}

StoredFile remote_file(std::string path, std::uintmax_t bytes, std::time_t changed) {
  return {std::move(path), bytes, Clock::from_time_t(changed), std::format("{} {}", bytes, changed)};
}

bool bucket_answers(const std::string& folder) {
  const std::size_t end = folder.find('/', folder.find('/', 1) + 1);
  return end != std::string::npos &&
         Listing(VSIOpenDir(folder.substr(0, end).c_str(), 0, nullptr), VSICloseDir) != nullptr;
}

std::vector<StoredFile> list_remote(const std::string& folder, bool recursive) {
  start_gdal();
  VSIErrorReset();
  CPLErrorReset();
  const Listing listing(VSIOpenDir(folder.c_str(), recursive ? -1 : 0, nullptr), VSICloseDir);
  // A bucket has no empty folders, so this is what an emptied one looks like.
  if (!listing && VSIGetLastErrorNo() == VSIE_None && CPLGetLastErrorType() == CE_None && bucket_answers(folder))
    return {};
  if (!listing) throw InputError("{} cannot be listed: {}", folder, storage_message());
  std::vector<StoredFile> files;
  while (const VSIDIREntry* entry = VSIGetNextDirEntry(listing.get())) {
    const std::string name = std::string("/") + entry->pszName;
    if (!VSI_ISDIR(entry->nMode) && name.find("/.") == std::string::npos)
      files.push_back(remote_file(folder + name, entry->nSize, entry->nMTime));
  }
  return files;
}

/// `is_open` says which folders below it to enter.
std::vector<StoredFile> list_local(const std::string& folder, const std::function<bool(const fs::path&)>& is_open) {
  using enum fs::directory_options;
  std::vector<StoredFile> files;
  std::error_code failure;
  fs::recursive_directory_iterator entry(folder, follow_directory_symlink, failure);
  for (; !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    throw_if_stop_requested();
    const fs::path& path = entry->path();
    std::error_code ignored;
    if (path.filename().string().starts_with('.') ||
        (entry->is_directory(ignored) && (::access(path.c_str(), R_OK | X_OK) != 0 || !is_open(path)))) {
      entry.disable_recursion_pending();
    } else if (const auto file = find_file(path)) {
      files.push_back(*file);
    }
  }
  if (failure) throw InputError("{} cannot be listed: {}", folder, failure.message());
  return files;
}

using Names = std::span<const std::string>;

/// Whether the pattern matches the start of the path, or, for a folder, still may match something in it.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the path
bool matches(Names pattern, Names path, bool is_folder) {
  if (pattern.empty()) return true;
  if (path.empty()) return is_folder;
  if (pattern[0] == "**")
    return matches(pattern.subspan(1), path, is_folder) || matches(pattern, path.subspan(1), is_folder);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the locale or the environment
  return ::fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
         matches(pattern.subspan(1), path.subspan(1), is_folder);
}

std::vector<StoredFile> sorted(std::vector<StoredFile> files) {
  std::ranges::sort(files, {}, &StoredFile::path);
  return files;
}

}  // namespace

std::string full_path(const std::string& location) {
  if (location.empty()) throw InputError("A path is empty. Is a variable not set?");
  std::string path = location.starts_with("http://") || location.starts_with("https://") ? "/vsicurl/" + location
                                                                                         : VSIURIToVSIPath(location);
  if (!is_remote(path)) path = fs::absolute(path).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

bool is_remote(const std::string& path) { return path.starts_with("/vsi"); }

std::string without_secrets(const std::string& text) {
  static const std::regex user(R"((://)[^/\s]*@)");
  static const std::regex query(R"(((://|/vsi)[^\s?]*)\?\S*)");
  static const std::regex password(R"(\b(password|pwd)=('[^']*'|\S*))", std::regex::icase);
  if (text.find_first_of("@?=") == std::string::npos) return text;
  return std::regex_replace(std::regex_replace(std::regex_replace(text, user, "$1"), query, "$1"), password, "$1=");
}

std::optional<StoredFile> find_file(const std::string& path) {
  if (is_remote(path)) {
    start_gdal();
    VSIStatBufL status;
    if (VSIStatL(path.c_str(), &status) != 0 || VSI_ISDIR(status.st_mode)) return std::nullopt;
    return remote_file(path, status.st_size, status.st_mtime);
  }
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return StoredFile{path, static_cast<std::uintmax_t>(status.st_size),
                    Clock::from_time_t(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec),
                    std::format("{} {}.{}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec)};
}

bool is_pattern(const std::string& path) {
  return !is_web_address(path) && path.find_first_of("*?[") != std::string::npos;
}

void download(const std::string& path, const fs::path& target) {
  start_gdal();
  const auto keep_going = [](double, const char*, void*) { return stop_requested() ? 0 : 1; };
  const int status = VSICopyFile(path.c_str(), target.c_str(), nullptr, -1, nullptr, keep_going, nullptr);
  throw_if_stop_requested();
  if (status != 0) throw Error("Could not copy {} to {}: {}", path, target.parent_path(), storage_message());
}

std::vector<StoredFile> FolderIndex::files_below(const std::string& folder,
                                                 const std::function<bool(const fs::path&)>& closed) {
  // Links may lead in a circle.
  std::set<fs::path> entered;
  const auto is_open = [&](const fs::path& path) {
    return !closed(path) && entered.insert(fs::canonical(path)).second;
  };
  if (is_web_address(folder)) throw InputError("{} cannot be read: {}", folder, storage_message());
  if (!is_remote(folder) && fs::is_directory(folder) && !is_open(folder)) return {};
  std::vector<StoredFile> files = sorted(is_remote(folder) ? list_remote(folder, true) : list_local(folder, is_open));
  std::map<std::string, std::vector<StoredFile>> found;
  for (const StoredFile& file : files) found[fs::path(file.path).parent_path()].push_back(file);
  folders_.merge(found);
  return files;
}

// VSIGlob finds nothing for a/*/b.tif once a file lies in a itself.
std::vector<StoredFile> FolderIndex::files_matching(const std::string& pattern,
                                                    const std::function<bool(const fs::path&)>& closed) {
  const std::vector<std::string> names = split_list(pattern, '/');
  const std::string folder =
      pattern.substr(0, std::max<std::size_t>(1, pattern.rfind('/', pattern.find_first_of("*?["))));
  std::vector<StoredFile> files = files_below(folder, [&](const fs::path& path) {
    return !matches(names, split_list(path.native(), '/'), true) || closed(path);
  });
  std::erase_if(files, [&](const StoredFile& file) { return !matches(names, split_list(file.path, '/'), false); });
  return files;
}

std::vector<StoredFile> FolderIndex::files_starting(const std::string& prefix) {
  if (is_web_address(prefix)) return {};
  const std::string folder = fs::path(prefix).parent_path();
  const auto [entry, is_new] = folders_.try_emplace(folder);
  std::vector<StoredFile>& files = entry->second;
  try {
    if (is_new)
      files = sorted(is_remote(folder) ? list_remote(folder, false)
                                       : list_local(folder, [](const fs::path&) { return false; }));
  } catch (const InputError&) {
    // The right to read a file does not bring the right to list its folder.
    return {};
  }
  const auto first = std::ranges::lower_bound(files, prefix, {}, &StoredFile::path);
  return {first,
          std::find_if(first, files.end(), [&](const StoredFile& file) { return !file.path.starts_with(prefix); })};
}

}  // namespace cropmap::io
