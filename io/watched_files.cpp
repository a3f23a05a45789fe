#include "io/watched_files.h"

#include <cpl_vsi.h>
#include <fcntl.h>

#include <cerrno>
#include <cstring>
#include <map>
#include <mutex>
#include <span>

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "/vsiwatched/";

std::mutex failures_mutex;
std::map<fs::path, int> failures;

struct File {
  VSILFILE* handle;
  fs::path folder;
  std::size_t unsent_bytes = 0;

  /// GDAL is told that all went well, since libtiff would otherwise print a line for every block.
  void note(bool succeeded) const {
    if (succeeded) return;
    const int error = errno != 0 ? errno : EIO;
    const std::scoped_lock lock(failures_mutex);
    failures.emplace(folder, error);
  }

  /// A tilted scene has empty corners, which as holes in the file cost the disk no time.
  bool append_as_hole(std::span<const char> bytes) const {
    constexpr std::size_t kLeastBytes = 1U << 16U;
    if (bytes.size() < kLeastBytes || bytes[0] != 0 || std::memcmp(bytes.data(), &bytes[1], bytes.size() - 1) != 0)
      return false;
    const vsi_l_offset position = VSIFTellL(handle);
    note(VSIFSeekL(handle, 0, SEEK_END) == 0);
    const bool at_end = VSIFTellL(handle) == position;
    if (at_end) note(VSIFTruncateL(handle, position + bytes.size()) == 0);
    note(VSIFSeekL(handle, at_end ? position + bytes.size() : position, SEEK_SET) == 0);
    return at_end;
  }

  void write(const void* bytes, std::size_t count) {
    if (append_as_hole({static_cast<const char*>(bytes), count})) return;
    note(VSIFWriteL(bytes, 1, count, handle) == count);
    // Sending data to the disk as it comes leaves the final fsync little to wait for.
    unsent_bytes += count;
    if (unsent_bytes < (8U << 20U)) return;
    unsent_bytes = 0;
    const auto descriptor = reinterpret_cast<std::intptr_t>(VSIFGetNativeFileDescriptorL(handle));
    ::sync_file_range(static_cast<int>(descriptor), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
};

File& file_of(void* pointer) { return *static_cast<File*>(pointer); }

void install() {
  VSIFilesystemPluginCallbacksStruct* calls = VSIAllocFilesystemPluginCallbacksStruct();
  calls->stat = [](void*, const char* path, VSIStatBufL* status, int flags) { return VSIStatExL(path, status, flags); };
  calls->unlink = [](void*, const char* path) { return VSIUnlink(path); };
  calls->rename = [](void*, const char* from, const char* to) { return VSIRename(from, to); };
  calls->open = [](void*, const char* path, const char* access) -> void* {
    VSILFILE* handle = VSIFOpenL(path, access);
    return handle == nullptr ? nullptr : new File{handle, fs::path(path).parent_path()};
  };
  calls->tell = [](void* file) { return VSIFTellL(file_of(file).handle); };
  calls->eof = [](void* file) { return VSIFEofL(file_of(file).handle); };
  calls->read = [](void* file, void* bytes, std::size_t size, std::size_t count) {
    return VSIFReadL(bytes, size, count, file_of(file).handle);
  };
  calls->write = [](void* file, const void* bytes, std::size_t size, std::size_t count) {
    file_of(file).write(bytes, size * count);
    return count;
  };
  calls->seek = [](void* file, vsi_l_offset offset, int whence) {
    file_of(file).note(VSIFSeekL(file_of(file).handle, offset, whence) == 0);
    return 0;
  };
  calls->flush = [](void* file) {
    file_of(file).note(VSIFFlushL(file_of(file).handle) == 0);
    return 0;
  };
  calls->truncate = [](void* file, vsi_l_offset size) {
    file_of(file).note(VSIFTruncateL(file_of(file).handle, size) == 0);
    return 0;
  };
  calls->close = [](void* file) {
    file_of(file).note(VSIFCloseL(file_of(file).handle) == 0);
    delete &file_of(file);
    return 0;
  };
  VSIInstallPluginHandler(kPrefix.data(), calls);  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal
  VSIFreeFilesystemPluginCallbacksStruct(calls);
}

}  // namespace

std::string watched(const fs::path& path) {
  static std::once_flag installed;
  std::call_once(installed, install);
  return std::string(kPrefix) + fs::absolute(path).string();
}

int write_failure(const fs::path& path) {
  const std::string& name = path.native();
  const fs::path folder = fs::absolute(name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : name).parent_path();
  const std::scoped_lock lock(failures_mutex);
  const auto found = failures.find(folder);
  return found == failures.end() ? 0 : found->second;
}

}  // namespace cropmap::io
