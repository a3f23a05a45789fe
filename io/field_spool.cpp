#include "io/field_spool.h"

#include "core/error.h"
#include "io/gdal.h"

namespace cropmap::io {
namespace {

/// Passes each part of `field` to `copy(address, bytes)`, with a vector's size before its items.
template <typename AnyField>
void transfer(AnyField& field, const auto& copy) {
  const auto number = [&](auto& value) { copy(&value, sizeof value); };
  const auto size_of = [&](auto& items) {
    std::size_t size = items.size();
    number(size);
    if constexpr (!std::is_const_v<AnyField>) items.resize(size);
    return size;
  };
  number(field.id);
  number(field.class_value);
  number(field.pixels);
  number(field.area);
  number(field.mean_confidence);
  size_of(field.rings);
  for (auto& ring : field.rings) {
    const std::size_t corners = size_of(ring);
    copy(ring.data(), corners * sizeof(Corner));
  }
}

}  // namespace

void FieldSpool::add(const Field& field) {
  if (!file_.is_open()) file_.open(path_, std::ios::binary);
  transfer(field, [&](const void* address, std::size_t bytes) {
    file_.write(static_cast<const char*>(address), static_cast<std::streamsize>(bytes));
  });
  if (!file_) check_written(false, path_);
}

void FieldSpool::close() {
  if (file_.is_open()) file_.close();
  check_written(file_.good(), path_);
}

void FieldSpool::drain(const std::function<void(Field)>& consume) {
  close();
  read_spool(path_, consume);
  std::filesystem::remove(path_);
}

void read_spool(const std::filesystem::path& path, const std::function<void(Field)>& consume) {
  if (!std::filesystem::exists(path)) return;
  std::ifstream file(path, std::ios::binary);
  do {
    Field field;
    transfer(field, [&](void* address, std::size_t bytes) {
      if (!file.read(static_cast<char*>(address), static_cast<std::streamsize>(bytes)))
        throw Error("{} is damaged.", path);
    });
    consume(std::move(field));
  } while (file.peek() != EOF);
}

}  // namespace cropmap::io
