#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <isa-l/igzip_lib.h>

#include <cerrno>
#include <clocale>
#include <fstream>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace cropmap::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = 1U << 18U;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

/// libarchive drops a name that the locale cannot spell, and cron's locale spells only ASCII.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(uselocale(own_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (own_ != nullptr) freelocale(own_);
  }

 private:
  locale_t own_;
  locale_t previous_;
};

/// Inflates with ISA-L, which is far faster than libarchive's own filter and, unlike it, verifies the checksum.
class GzipReader {
 public:
  explicit GzipReader(std::ifstream& file) : file_(file) {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP;
  }

  /// The next bytes; none at the end or after a fault.
  std::span<const std::uint8_t> next() {
    state_->next_out = output_.data();
    state_->avail_out = kBufferBytes;
    while (fault_.empty() && state_->avail_out == kBufferBytes) {
      if (state_->avail_in == 0) {
        file_.read(reinterpret_cast<char*>(input_.data()), kBufferBytes);
        state_->next_in = input_.data();
        state_->avail_in = static_cast<std::uint32_t>(file_.gcount());
      }
      const bool starved = state_->avail_in == 0;
      if (state_->block_state == ISAL_BLOCK_FINISH) {
        // Parallel compressors write one stream after another. Anything else that follows is padding.
        if (starved || *state_->next_in != 0x1f) break;
        isal_inflate_reset(state_.get());
        state_->crc_flag = ISAL_GZIP;
      }
      if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) fault_ = "its compressed data is corrupt";
      if (starved && state_->avail_out == kBufferBytes && state_->block_state != ISAL_BLOCK_FINISH)
        fault_ = "it ends early";
    }
    return {output_.data(), fault_.empty() ? kBufferBytes - state_->avail_out : 0};
  }

  const std::string& fault() const { return fault_; }

 private:
  std::ifstream& file_;
  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(kBufferBytes);
  std::vector<std::uint8_t> output_ = std::vector<std::uint8_t>(kBufferBytes);
  std::string fault_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& path) : path_(path), file_(path, std::ios::binary), gzip_(file_) {
    if (!fs::exists(path)) throw InputError("{} does not exist.", path);
    if (!file_) throw InputError("{} cannot be read: {}", path, std::generic_category().message(errno));
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip_seekable(archive_.get());
    compressed_ = file_.peek() == 0x1f;
    const auto inflate = [](archive* /*archive*/, void* gzip, const void** bytes) {
      const std::span next = static_cast<GzipReader*>(gzip)->next();
      *bytes = next.data();
      return static_cast<la_ssize_t>(next.size());
    };
    check(compressed_ ? archive_read_open(archive_.get(), &gzip_, nullptr, inflate, nullptr)
                      : archive_read_open_filename(archive_.get(), path.c_str(), kBufferBytes));
  }

  /// Null after the last.
  archive_entry* next_member() {
    archive_entry* member = nullptr;
    if (check(archive_read_next_header(archive_.get(), &member), ARCHIVE_WARN) != ARCHIVE_EOF) return member;
    // The checksum comes last.
    while (compressed_ && !gzip_.next().empty()) throw_if_stop_requested();
    check(ARCHIVE_OK);
    return nullptr;
  }

  void copy_member(const fs::path& target, Progress& progress) {
    std::ofstream out(target, std::ios::binary);
    const auto total = static_cast<double>(fs::file_size(path_));
    const void* bytes = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    while (out && check(archive_read_data_block(archive_.get(), &bytes, &count, &offset)) != ARCHIVE_EOF) {
      throw_if_stop_requested();
      out.seekp(offset).write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
      const std::int64_t consumed =
          compressed_ ? std::int64_t{file_.tellg()} : archive_filter_bytes(archive_.get(), -1);
      if (consumed > 0) progress.advance("Unpacking", std::min(1.0, static_cast<double>(consumed) / total));
    }
    out.close();
    if (!out)
      throw Error("Could not unpack {}: {}. Choose another folder with --scratch.", target,
                  std::generic_category().message(errno));
  }

 private:
  int check(int status, int worst_allowed = ARCHIVE_OK) {
    if (status >= worst_allowed && gzip_.fault().empty()) return status;
    const char* reason = gzip_.fault().empty() ? archive_error_string(archive_.get()) : gzip_.fault().c_str();
    throw InputError("{} is truncated or damaged: {}. Download it again.", path_,
                     reason != nullptr ? reason : "it ends early");
  }

  fs::path path_;
  std::ifstream file_;
  GzipReader gzip_;
  bool compressed_ = false;
  Archive archive_{archive_read_new(), archive_free};
};

}  // namespace

bool is_archive(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return !fs::is_directory(path) &&
         (name.ends_with(".tar.gz") || name.ends_with(".tgz") || name.ends_with(".tar") || name.ends_with(".zip"));
}

void unpack(const fs::path& archive, const fs::path& folder, const std::function<bool(const std::string&)>& wanted,
            Progress& progress) {
  const Utf8Locale locale;
  ArchiveReader reader(archive);
  while (archive_entry* member = reader.next_member()) {
    const char* stored = archive_entry_pathname(member);
    const std::string path = stored != nullptr ? stored : "";
    const std::string name = path.substr(path.find_last_of("/\\") + 1);
    if (archive_entry_filetype(member) != AE_IFREG || name.empty() || name.starts_with('.') || !wanted(name)) continue;
    if (fs::exists(folder / name))
      throw InputError("{} holds two files named {}. Unpack it and name one.", archive, name);
    const auto needed = static_cast<std::uintmax_t>(archive_entry_size(member));
    if (const std::uintmax_t free = fs::space(folder).available; needed > free) {
      throw InputError("{} in {} needs {} MB, and {} has {} MB free. Choose another folder with --scratch.", name,
                       archive, needed >> 20U, folder.parent_path(), free >> 20U);
    }
    reader.copy_member(folder / name, progress);
  }
}

void write_tar_gz(const fs::path& path, const std::vector<fs::path>& files) {
  const Archive writer(archive_write_new(), archive_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0)
      throw Error("Could not write {}: {}", path.filename(),
                  std::generic_category().message(archive_errno(writer.get())));
  };
  archive_write_set_format_gnutar(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_options(writer.get(), "gzip:compression-level=1,gzip:!timestamp");
  check(archive_write_open_filename(writer.get(), path.c_str()));
  std::vector<char> buffer(kBufferBytes);
  for (const fs::path& file : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> member(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(member.get(), file.filename().c_str());
    archive_entry_set_mode(member.get(), AE_IFREG | 0644U);
    archive_entry_set_size(member.get(), static_cast<la_int64_t>(fs::file_size(file)));
    check(archive_write_header(writer.get(), member.get()));
    for (std::ifstream in(file, std::ios::binary); in.read(buffer.data(), kBufferBytes).gcount() > 0;) {
      throw_if_stop_requested();
      check(archive_write_data(writer.get(), buffer.data(), in.gcount()));
    }
  }
  check(archive_write_close(writer.get()));
}

}  // namespace cropmap::io
