#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <cpl_vsi_virtual.h>
#include <isa-l/igzip_lib.h>

#include <cerrno>
#include <clocale>
#include <fstream>
#include <memory>

#include "core/error.h"
#include "core/text.h"
#include "io/locations.h"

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
  explicit GzipReader(VSIVirtualHandle& file) : file_(file) {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP;
  }

  /// The next bytes; none at the end or after a fault.
  std::span<const std::uint8_t> next() {
    state_->next_out = output_.data();
    state_->avail_out = kBufferBytes;
    while (fault_.empty() && state_->avail_out == kBufferBytes) {
      if (state_->avail_in == 0) {
        state_->next_in = input_.data();
        state_->avail_in = static_cast<std::uint32_t>(file_.Read(input_.data(), 1, kBufferBytes));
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
  VSIVirtualHandle& file_;
  std::unique_ptr<inflate_state> state_ = std::make_unique<inflate_state>();
  std::vector<std::uint8_t> input_ = std::vector<std::uint8_t>(kBufferBytes);
  std::vector<std::uint8_t> output_ = std::vector<std::uint8_t>(kBufferBytes);
  std::string fault_;
};

VSIVirtualHandleUniquePtr open_file(const fs::path& path) {
  if (!find_file(path)) throw InputError("{} does not exist.", path);
  VSIVirtualHandleUniquePtr file(VSIFOpenL(path.c_str(), "rb"));
  if (!file) throw InputError("{} cannot be read: {}", path, std::generic_category().message(errno));
  return file;
}

/// It reads through GDAL's file systems, so an archive on S3 needs no local copy.
class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& path) : path_(path), file_(open_file(path)), gzip_(*file_) {
    archive_read_support_format_tar(archive_.get());
    archive_read_support_format_zip_seekable(archive_.get());
    size_ = seek(0, SEEK_END);
    seek(0, SEEK_SET);
    compressed_ = !read().empty() && plain_.front() == 0x1f;
    seek(0, SEEK_SET);
    if (!compressed_) {
      archive_read_set_seek_callback(archive_.get(), [](archive*, void* self, la_int64_t offset, int whence) {
        return static_cast<ArchiveReader*>(self)->seek(offset, whence);
      });
    }
    const auto next_bytes = [](archive* /*archive*/, void* self, const void** bytes) {
      const std::span next = static_cast<ArchiveReader*>(self)->read();
      *bytes = next.data();
      return static_cast<la_ssize_t>(next.size());
    };
    check(archive_read_open(archive_.get(), this, nullptr, next_bytes, nullptr));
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
    const void* bytes = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    while (out && check(archive_read_data_block(archive_.get(), &bytes, &count, &offset)) != ARCHIVE_EOF) {
      throw_if_stop_requested();
      out.seekp(offset).write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
      progress.advance("Unpacking", static_cast<double>(file_->Tell()) / static_cast<double>(size_));
    }
    out.close();
    if (!out)
      throw Error("Could not unpack {}: {}. Choose another folder with --scratch.", target,
                  std::generic_category().message(errno));
  }

  /// No more than the start of a large one.
  std::string member_text() {
    std::string text(kBufferBytes, '\0');
    text.resize(check(static_cast<int>(archive_read_data(archive_.get(), text.data(), text.size()))));
    return text;
  }

 private:
  std::span<const std::uint8_t> read() {
    return compressed_ ? gzip_.next() : std::span(plain_).first(file_->Read(plain_.data(), 1, plain_.size()));
  }

  la_int64_t seek(la_int64_t offset, int whence) {
    file_->Seek(0, whence);
    file_->Seek(file_->Tell() + offset, SEEK_SET);
    return static_cast<la_int64_t>(file_->Tell());
  }

  int check(int status, int worst_allowed = ARCHIVE_OK) {
    if (status >= worst_allowed && gzip_.fault().empty()) return status;
    const char* reason = gzip_.fault().empty() ? archive_error_string(archive_.get()) : gzip_.fault().c_str();
    throw InputError("{} is truncated or damaged: {}. Download it again.", path_,
                     reason != nullptr ? reason : "it ends early");
  }

  fs::path path_;
  VSIVirtualHandleUniquePtr file_;
  la_int64_t size_ = 0;
  std::vector<std::uint8_t> plain_ = std::vector<std::uint8_t>(kBufferBytes);
  GzipReader gzip_;
  bool compressed_ = false;
  Archive archive_{archive_read_new(), archive_free};
};

/// The last part of its path; empty for anything but an ordinary file that is not hidden.
std::string name_of(archive_entry* member) {
  const char* stored = archive_entry_pathname(member);
  const std::string path = stored != nullptr ? stored : "";
  const std::string name = path.substr(path.find_last_of("/\\") + 1);
  return archive_entry_filetype(member) != AE_IFREG || name.starts_with('.') ? "" : name;
}

}  // namespace

bool is_archive(const fs::path& path) {
  const std::string name = lower_case(without_secrets(path));
  return (name.ends_with(".tar.gz") || name.ends_with(".tgz") || name.ends_with(".tar") || name.ends_with(".zip")) &&
         (is_remote(path) || !fs::is_directory(path));
}

void unpack(const fs::path& archive, const fs::path& folder, const std::function<bool(const std::string&)>& wanted,
            Progress& progress) {
  const Utf8Locale locale;
  ArchiveReader reader(archive);
  while (archive_entry* member = reader.next_member()) {
    const std::string name = name_of(member);
    if (name.empty() || !wanted(name)) continue;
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

void look_into(const fs::path& archive,
               const std::function<bool(const std::string&, const std::function<std::string()>&)>& visit) {
  const Utf8Locale locale;
  ArchiveReader reader(archive);
  while (archive_entry* member = reader.next_member()) {
    if (!visit(name_of(member), [&] { return reader.member_text(); })) return;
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
