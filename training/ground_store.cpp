#include "training/ground_store.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"
#include "tiling/stream.h"
#include "training/labelled_ground.h"

namespace cropmap::training {

class GroundStore::File {
 public:
  explicit File(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::string name = folder_ / ".cropmap-ground-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw InputError("Cannot write in {}: {}", folder_, std::generic_category().message(errno));
    ::unlink(name.c_str());
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { ::close(descriptor_); }

  off_t size() const { return size_; }

  void check_room(double bytes, const std::string& scene) const {
    const auto free = static_cast<double>(std::filesystem::space(folder_).available);
    if (bytes <= free) return;
    throw InputError(
        "The labelled ground of {} needs {:.1f} GB in {}, which has {:.1f} GB free. Give --scratch another folder, or "
        "--clip a part.",
        scene, bytes / 1e9, folder_, free / 1e9);
  }

  void append(const Block& block) {
    const auto [parts, bytes] = parts_of(block);
    errno = ENOSPC;
    if (::pwritev(descriptor_, parts.data(), static_cast<int>(parts.size()), size_) != bytes)
      throw Error("Could not keep the labelled ground in {}: {}", folder_, std::generic_category().message(errno));
    size_ += bytes;
  }

  /// With no bands, `block` gets only the mask, which comes first.
  void read(off_t offset, Block& block) const {
    const auto [parts, bytes] = parts_of(block);
    if (::preadv(descriptor_, parts.data(), static_cast<int>(parts.size()), offset) != bytes)
      throw Error("Could not read the labelled ground back from {}.", folder_);
  }

 private:
  static std::pair<std::array<iovec, 2>, ssize_t> parts_of(const Block& block) {
    // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): there is one iovec for reading and writing
    const std::array parts{iovec{const_cast<std::uint8_t*>(block.valid.data()), block.valid.size()},
                           iovec{const_cast<float*>(block.values.data()), block.values.size() * sizeof(float)}};
    // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
    return {parts, static_cast<ssize_t>(parts[0].iov_len + parts[1].iov_len)};
  }

  std::filesystem::path folder_;
  int descriptor_ = -1;
  off_t size_ = 0;
};

namespace {

/// About a chip, so that reading one moves little else.
constexpr int kTile = 32;
constexpr int kCell = LabelledGround::kLargestCell;

constexpr off_t tile_bytes(int bands) { return off_t{kTile} * kTile * (1 + (4 * bands)); }

Window whole_tile(const Window& part) { return {part.x / kTile * kTile, part.y / kTile * kTile, kTile, kTile}; }

/// One scene's tiles. Each is the image and then the codes.
struct Shelf {
  struct Entry {
    std::pair<int, int> corner;
    std::uint32_t number;
  };

  std::shared_ptr<GroundStore::File> file;
  off_t start = 0;
  off_t stride = 0;
  std::vector<Entry> entries{};

  /// `bands` of them are read, from `skip` bytes into each tile.
  Block read(const Window& window, off_t skip, int bands) const {
    Block block(window, bands);
    Block tile({0, 0, kTile, kTile}, bands);
    for (const Window& part : split(window, kTile)) {
      tile.window = whole_tile(part);
      const std::pair corner(tile.window.y, tile.window.x);
      const auto found = std::ranges::lower_bound(entries, corner, {}, &Entry::corner);
      if (found == entries.end() || found->corner != corner) continue;
      file->read(start + (stride * found->number) + skip, tile);
      block.paste(tile);
    }
    return block;
  }
};

/// For each cell, the box around its labels and those near it.
std::vector<Window> ground_near_labels(const Source& codes, const Window& bounds, int margin, Progress& progress) {
  const std::vector<Window> cells = split(bounds, kCell);
  std::map<std::pair<int, int>, Box> wanted;
  double seen = 0;
  tiling::stream(
      cells.size(),
      [&](std::size_t index) {
        const Block block = codes.read(cells[index]);
        Box box;
        for (const Window& part : block.any_valid() ? split(block.window, kTile) : std::vector<Window>()) {
          if (block.part(part).any_valid()) box.add(whole_tile(part));
        }
        return box;
      },
      [&](const Box& box) {
        progress.advance("Finding labels", ++seen / static_cast<double>(cells.size()));
        if (box.empty()) return;
        for (const Window& part :
             split(box.window().grown(round_up(margin, kTile)).intersection(codes.grid().window()), kCell))
          wanted[{part.y / kCell, part.x / kCell}].add(part);
      });
  std::vector<Window> windows;
  windows.reserve(wanted.size());
  for (const auto& [place, box] : wanted) windows.push_back(box.window());
  return windows;
}

/// An estimate, from a pixel each of some of the windows. A scene may be mostly nodata, which takes no room.
double valid_tiles(const Source& image, const std::vector<Window>& windows) {
  constexpr std::size_t kMostSamples = 64;
  const std::size_t step = 1 + (windows.size() / kMostSamples);
  double tiles = 0;
  for (std::size_t index = 0; index < windows.size(); index += step) {
    const Window& window = windows[index];
    const Window middle{window.x + (window.width / 2), window.y + (window.height / 2), 1, 1};
    if (image.read(middle).any_valid()) tiles += static_cast<double>(step * window.area()) / (kTile * kTile);
  }
  return tiles;
}

}  // namespace

GroundStore::GroundStore(const std::filesystem::path& folder) : file_(std::make_shared<File>(folder)) {}

GroundStore::Scene GroundStore::add(const Source& image, const Source& codes, const Window& bounds,
                                    std::optional<int> margin, Progress& progress) {
  const int bands = image.band_count();
  const std::vector<Window> windows =
      margin ? ground_near_labels(codes, bounds, *margin, progress) : split(image.grid().window(), kCell);
  const auto shelf = std::make_shared<Shelf>(Shelf{file_, file_->size(), tile_bytes(bands) + tile_bytes(1)});
  file_->check_room(valid_tiles(image, windows) * static_cast<double>(shelf->stride), image.info().name);

  Scene scene;
  double seen = 0;
  tiling::stream(
      windows.size(),
      [&](std::size_t index) {
        Block values = image.read(windows[index]);
        Block labels = values.any_valid() ? codes.read(windows[index]) : Block();
        return std::pair(std::move(values), std::move(labels));
      },
      [&](const std::pair<Block, Block>& read) {
        const auto& [values, labels] = read;
        progress.advance("Preparing labelled ground", ++seen / static_cast<double>(windows.size()));
        if (labels.bands == 0) return;
        scene.windows.push_back(values.window);
        for (const Window& part : split(values.window, kTile)) {
          const Block tile = values.part(whole_tile(part));
          if (!tile.any_valid()) continue;
          shelf->entries.push_back({{tile.window.y, tile.window.x}, static_cast<std::uint32_t>(shelf->entries.size())});
          file_->append(tile);
          file_->append(labels.part(tile.window));
        }
      });
  std::ranges::sort(shelf->entries, {}, &Shelf::Entry::corner);

  const auto layer = [&](SourceInfo info, off_t skip, int count) {
    info.bands.resize(count);
    return make_source(std::move(info),
                       [shelf, skip, count](const Window& window) { return shelf->read(window, skip, count); });
  };
  scene.image = layer(image.info(), 0, bands);
  scene.codes = layer(codes.info(), tile_bytes(bands), 1);
  scene.observed = layer(image.info(), 0, 0);
  return scene;
}

}  // namespace cropmap::training
