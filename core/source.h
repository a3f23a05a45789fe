#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/band.h"
#include "core/block.h"
#include "core/grid.h"
#include "core/rpc.h"

namespace cropmap {

struct SourceInfo {
  /// What messages call this source: its main file.
  std::string name;
  Grid grid;
  /// The sensor model that came with a file.
  std::optional<Rpc> rpc;
  std::vector<Band> bands;
  ValueKind kind = ValueKind::unknown;
  /// The factor that was applied to the stored numbers.
  double scale = 1;
  /// Whether they were integers of 16 bits or fewer.
  bool stored_as_integers = false;
  /// When the image was taken, from 1 to 366.
  std::optional<int> day_of_year;
  /// The same in UTC, as 2021-04-20T03:10:00Z; empty unless the whole date is known.
  std::string time;
  bool simulated = false;
  /// The preprocessing applied so far, in words.
  std::vector<std::string> steps;
  /// Every file that is read, so that none gets overwritten.
  std::vector<std::filesystem::path> files;
};

/// From YYYY-MM-DD, perhaps followed by a time of day in UTC. Any other text changes nothing.
void set_time(SourceInfo& info, const std::string& text);

/// An image that can produce any window of itself, from any thread. A pixel's value never depends on the window.
class Source {
 public:
  virtual ~Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const SourceInfo& info() const { return info_; }
  const Grid& grid() const { return info_.grid; }
  int band_count() const { return static_cast<int>(info_.bands.size()); }

  /// Pixels beyond the grid come back invalid.
  Block read(const Window& window) const;

 protected:
  explicit Source(SourceInfo info = {}) : info_(std::move(info)) {}
  /// For constructors.
  SourceInfo& mutable_info() { return info_; }

 private:
  /// `window` is not empty and lies within the grid.
  virtual Block read_inside(const Window& window) const = 0;

  SourceInfo info_;
};

using SourcePtr = std::shared_ptr<const Source>;

/// A source that gets its blocks from `read`, whose windows are not empty and lie within the grid.
SourcePtr make_source(SourceInfo info, std::function<Block(const Window&)> read);

/// Calls `visit` with square patches of `area` until it returns false or none is left. The order is fixed, and any
/// first few patches are spread over the whole area, so a cheap pass can stop as soon as it has seen enough.
void visit_scattered(const Window& area, int size, const std::function<bool(const Window&)>& visit);

}  // namespace cropmap
