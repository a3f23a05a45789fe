#include "io/record_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "core/error.h"

namespace cropmap::io {

RecordFile::RecordFile(const std::filesystem::path& parent, std::size_t record_bytes, std::size_t count)
    : folder_(parent), record_bytes_(record_bytes) {
  if (const std::uintmax_t free = std::filesystem::space(parent).available; free < record_bytes * count) {
    throw Error("{} has {} MB free, and the photos need {} MB there. Give --scratch another folder.", parent,
                free / 1'000'000, 1 + (record_bytes * count / 1'000'000));
  }
  descriptor_ = ::open((folder_.path() / "records").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor_ < 0) throw Error("Could not write to {}.", folder_.path());
}

RecordFile::~RecordFile() { ::close(descriptor_); }

void RecordFile::write(std::size_t index, const void* record) const {
  if (std::cmp_not_equal(::pwrite(descriptor_, record, record_bytes_, static_cast<off_t>(index * record_bytes_)),
                         record_bytes_))
    throw Error("Could not write to {}. Its disk may be full.", folder_.path());
}

void RecordFile::read(std::size_t index, void* record) const {
  if (std::cmp_not_equal(::pread(descriptor_, record, record_bytes_, static_cast<off_t>(index * record_bytes_)),
                         record_bytes_))
    throw Error("Could not read from {}.", folder_.path());
}

}  // namespace cropmap::io
