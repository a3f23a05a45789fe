#include "core/block.h"

#include <cstring>
#include <functional>
#include <numeric>

namespace cropmap {

bool Block::any_valid() const { return !valid.empty() && std::memchr(valid.data(), 1, valid.size()) != nullptr; }

bool Block::all_valid() const { return valid.empty() || std::memchr(valid.data(), 0, valid.size()) == nullptr; }

std::size_t Block::valid_count() const { return std::accumulate(valid.begin(), valid.end(), std::size_t{0}); }

void Block::paste(const Block& other) {
  for (int band = 0; band < bands; ++band) {
    copy_overlap(other.plane(band).data(), other.window, plane(band).data(), window);
  }
  copy_overlap(other.valid.data(), other.window, valid.data(), window);
}

Block Block::part(const Window& other_window) const {
  Block block(other_window, bands);
  block.paste(*this);
  return block;
}

void Block::restrict_to(const Block& other) {
  std::ranges::transform(valid, other.valid, valid.begin(), std::bit_and<std::uint8_t>{});
}

void Block::clear_invalid() {
  if (all_valid()) return;
  const std::span mask(valid);
  for (int band = 0; band < bands; ++band) {
    const std::span pixels = plane(band);
    for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = mask[i] != 0 ? pixels[i] : 0.0F;
  }
}

}  // namespace cropmap
