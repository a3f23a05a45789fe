#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/progress.h"
#include "core/source.h"

namespace cropmap::testing {

/// A value for a band at a column and row. NaN makes the pixel invalid.
using Painter = std::function<double(int band, int x, int y)>;

/// North-up pixels of `size` metres on the central meridian of UTM zone 32N.
Grid utm_grid(int width, int height, double size = 10);

SourcePtr painted(const Grid& grid, int bands, Painter paint);

Block read_all(const Source& source);
/// The whole source, put together from windows of `size`.
Block read_in_pieces(const Source& source, int size);

inline float value_at(const Block& block, int band, int x, int y) {
  return block.plane(band)[block.window.offset(x, y)];
}
inline bool valid_at(const Block& block, int x, int y) { return block.valid[block.window.offset(x, y)] != 0; }

/// Repeatable noise from 0 to 1.
double noise(int seed, int x, int y);

struct RecordedProgress : Progress {
  std::string text;
  void note(const std::string& message) override { text += message + "\n"; }
  void warn(const std::string& message) override { text += "Warning: " + message + "\n"; }
};

/// The message of the InputError that `action` throws; empty if it throws none.
std::string refusal(const std::function<void()>& action);

}  // namespace cropmap::testing
