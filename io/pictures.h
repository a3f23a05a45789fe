#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Pictures as the bytes of files, and as data URLs to embed in a page.
namespace cropmap::io {

using Bytes = std::vector<std::uint8_t>;
/// Red, green, blue and opacity for each index.
using Palette = std::span<const std::array<std::uint8_t, 4>>;

/// From red, green and blue, pixel by pixel.
Bytes jpeg_bytes(int width, int height, std::span<const std::uint8_t> pixels);
/// From indices into `palette`.
Bytes png_bytes(int width, int height, std::span<const std::uint8_t> pixels, Palette palette);

/// From a file's bytes.
std::string data_url(const std::string& format, std::span<const std::uint8_t> bytes);

inline std::string jpeg_url(int width, int height, std::span<const std::uint8_t> pixels) {
  return data_url("jpeg", jpeg_bytes(width, height, pixels));
}
inline std::string png_url(int width, int height, std::span<const std::uint8_t> pixels, Palette palette) {
  return data_url("png", png_bytes(width, height, pixels, palette));
}

}  // namespace cropmap::io
