#include "core/error.h"
#include "io/scratch_folder.h"
#include "io/staging.h"
#include "pipeline/region/products.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

/// The thumbnails of all cells on one grid.
class Overview {
 public:
  explicit Overview(const CellMap& map) : header_(map.header.for_speed()) {
    constexpr std::size_t kMostPixels = 1U << 25U;
    const Grid& grid = map.header.grid;
    int step = Cell::kThumbnailStep;
    while (grid.coarser(step).window().area() > kMostPixels) step *= 2;
    const Window small = grid.coarser(step).window();
    const Point scale{1.0 * grid.width / small.width, 1.0 * grid.height / small.height};
    header_.grid = {small.width, small.height, grid.transform.after({{0, scale.x, 0, 0, 0, scale.y}}), grid.crs, {}};
    classes_.assign(small.area(), kNoClass);
    confidence_ = classes_;
    sources_.assign(small.area(), io::kNoSource);
    for (const Cell& cell : map.cells) add(map, cell, scale);
  }

  void write(const fs::path& folder) const {
    write(folder, io::Layer::classes, classes_);
    write(folder, io::Layer::confidence, confidence_);
    write(folder, io::Layer::source, sources_);
  }

 private:
  void add(const CellMap& map, const Cell& cell, Point scale) {
    const Record thumbnails = read_record(map.folder / cell.name / Cell::kThumbnails);
    const Window square = map.lattice.window_of(cell.index).moved(-map.frame.x, -map.frame.y);
    const Window small = header_.grid.window();
    const auto first = [](int pixel, double step) {
      return std::max(0, static_cast<int>(std::ceil((pixel / step) - 0.5)));
    };
    const auto within = [](int index, double step, int start) {
      return std::clamp(static_cast<int>(((index + 0.5) * step) - start), 0, kCellSize - 1) / Cell::kThumbnailStep;
    };
    for (int row = first(square.y, scale.y); row < std::min(small.height, first(square.bottom(), scale.y)); ++row) {
      for (int column = first(square.x, scale.x); column < std::min(small.width, first(square.right(), scale.x));
           ++column) {
        const int from =
            (within(row, scale.y, square.y) * (kCellSize / Cell::kThumbnailStep)) + within(column, scale.x, square.x);
        const std::size_t to = small.offset(column, row);
        classes_[to] = thumbnails.at(0).at(from);
        confidence_[to] = thumbnails.at(1).at(from);
        sources_[to] = thumbnails.at(2).at(from);
      }
    }
  }

  template <typename Pixel>
  void write(const fs::path& folder, io::Layer layer, const std::vector<Pixel>& pixels) const {
    io::LayerWriter<Pixel> writer(folder / (name_of(layer) + ".tif"), layer, header_);
    writer.write(header_.grid.window(), pixels);
    writer.finish();
  }

  io::LayerHeader header_;
  std::vector<std::uint8_t> classes_;
  std::vector<std::uint8_t> confidence_;
  std::vector<std::uint16_t> sources_;
};

}  // namespace

std::string write_virtual_layers(const CellMap& map, bool overviews, const fs::path& draft) {
  const Cell overview{{}, overviews ? "overview_" + map.header.run : ""};
  if (overviews && !fs::exists(map.folder / overview.name)) {
    const io::ScratchFolder scratch(map.folder);
    fs::create_directory(scratch.path() / overview.name);
    Overview(map).write(scratch.path() / overview.name);
    io::flush_folder(scratch.path() / overview.name);
    fs::rename(scratch.path() / overview.name, map.folder / overview.name);
  }
  for (const io::Layer layer : io::kLayers) {
    const auto path_of = [&](const Cell& cell) { return (map.folder.filename() / cell.layer(layer)).string(); };
    std::vector<io::LayerPart> parts;
    parts.reserve(map.cells.size());
    for (const Cell& cell : map.cells) parts.push_back({path_of(cell), map.window_of(cell)});
    io::write_file(draft / (name_of(layer) + ".vrt"),
                   io::virtual_layer(layer, map.header, parts, overviews ? path_of(overview) : ""));
  }
  return overview.name;
}

void write_single_layer(const CellMap& map, io::Layer layer, const fs::path& path) {
  io::LayerWriter<std::uint8_t> writer(path, layer, map.header);
  auto next = map.cells.begin();
  for (const CellIndex index : map.lattice.cells_in(map.frame)) {
    throw_if_stop_requested();
    const Window part = map.lattice.window_of(index).intersection(map.frame).moved(-map.frame.x, -map.frame.y);
    if (next == map.cells.end() || next->index != index) {
      writer.write(part, std::vector(part.area(), kNoClass));
      continue;
    }
    const Window own = map.window_of(*next);
    writer.write(part, io::ByteRaster(map.folder / next++->layer(layer)).read(part.moved(-own.x, -own.y)));
  }
  writer.finish();
}

void carry_over(const fs::path& file, const fs::path& draft) {
  std::error_code unsupported;
  fs::create_hard_link(file, draft / file.filename(), unsupported);
  if (unsupported) fs::copy_file(file, draft / file.filename());
}

}  // namespace cropmap::pipeline
