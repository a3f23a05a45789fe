#include "io/field_spool.h"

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
  if (count_++ == 0) file_.open(path_, std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
  transfer(field, [&](const void* address, std::size_t bytes) {
    file_.write(static_cast<const char*>(address), static_cast<std::streamsize>(bytes));
  });
  check_written(file_.flush().good(), path_);
}

void FieldSpool::drain(const std::function<void(Field)>& consume) {
  if (count_ == 0) return;
  file_.exceptions(std::ios::failbit | std::ios::badbit);
  file_.seekg(0);
  for (; count_ > 0; --count_) {
    Field field;
    transfer(field, [&](void* address, std::size_t bytes) {
      file_.read(static_cast<char*>(address), static_cast<std::streamsize>(bytes));
    });
    consume(std::move(field));
  }
  file_.close();
  std::filesystem::remove(path_);
}

}  // namespace cropmap::io
