#include "pipeline/chips_job.h"

#include <oneapi/tbb/task_arena.h>

#include <ranges>
#include <set>

#include "core/held_source.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/image_writer.h"
#include "io/legend_file.h"
#include "io/staging.h"
#include "tiling/stream.h"
#include "training/region_split.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using training::Cell;
using training::LabelledGround;

constexpr std::array kSplits{"train", "val", "test"};
constexpr const char* kIndex = "chips.csv";
constexpr const char* kLegend = "classes.csv";
/// The index comes last, so a folder that has it is whole.
constexpr std::array kEntries{kSplits[0], kSplits[1], kSplits[2], kLegend, kIndex};

void check_replaceable(const OutputOptions& output, const std::vector<fs::path>& inputs) {
  for (const char* name : kEntries) {
    const fs::path entry = output.path / name;
    if (!fs::exists(entry)) continue;
    if (!output.overwrite) throw InputError("{} exists. Add --overwrite to replace it.", entry);
    if (!fs::exists(output.path / kIndex))
      throw InputError("{} exists, and cropmap chips did not write it. Choose another output.", entry);
    for (const fs::path& input : inputs) {
      const fs::path relative = fs::weakly_canonical(input).lexically_relative(fs::canonical(entry));
      if (!relative.empty() && *relative.begin() != "..")
        throw InputError("{} is also an input. Choose another output.", input);
    }
  }
}

void publish(const fs::path& staged, const fs::path& folder) {
  throw_if_stop_requested();
  fs::create_directories(folder);
  for (const char* name : std::views::reverse(kEntries)) {
    if (fs::exists(folder / name)) fs::rename(folder / name, staged / std::format("old-{}", name));
  }
  for (const char* name : kEntries) {
    if (fs::exists(staged / name)) fs::rename(staged / name, folder / name);
  }
}

/// Each whole position of the sliding window that meets a label, as a cell.
std::vector<Cell> windows_on_labels(const LabelledGround& ground, int size, int stride) {
  std::set<std::array<int, 3>> corners;
  for (const Cell& cell : ground.cells) {
    const Grid& grid = ground.scenes[cell.scene].image->grid();
    const auto first = [&](int start) { return round_up(std::max(0, start - size + 1), stride); };
    for (int y = first(cell.window.y); y < cell.window.bottom() && y + size <= grid.height; y += stride) {
      for (int x = first(cell.window.x); x < cell.window.right() && x + size <= grid.width; x += stride)
        corners.insert({cell.scene, y, x});
    }
  }
  std::vector<Cell> cells;
  cells.reserve(corners.size());
  for (const auto& [scene, y, x] : corners) cells.push_back({scene, {x, y, size, size}});
  return cells;
}

double target_share(const Cell& chip, std::optional<int> background) {
  return static_cast<double>(training::sum(chip.counts) - (background ? chip.counts[*background] : 0)) /
         static_cast<double>(chip.window.area());
}

/// With the legend's values in place of its indices.
SourcePtr mask_of(const SourcePtr& labels, const Legend& legend) {
  return make_source(labels->info(), [=](const Window& window) {
    Block block = labels->read(window);
    for (float& value : block.values) value = static_cast<float>(legend[static_cast<int>(value)].value);
    return block;
  });
}

struct Placed {
  Cell chip;
  int split = 0;
  std::string name;
};

void write_tiles(const std::vector<Placed>& chips, const LabelledGround& ground, const Gatherer& gatherer,
                 const fs::path& folder, const OutputOptions& output, Progress& progress) {
  const std::optional<Encoding>& rounded = gatherer.encoding();
  const Encoding image_encoding = rounded ? *rounded : encoding_for(*ground.scenes.front().image);
  double written = 0;
  tiling::stream(
      chips.size(),
      [&](std::size_t index) {
        const auto& [chip, split, name] = chips[index];
        const training::LabelledScene& scene = ground.scenes[chip.scene];
        const auto write = [&](const char* kind, const SourcePtr& source, const Encoding& encoding) {
          Progress silent;
          const fs::path parent = folder / kSplits.at(split) / kind;
          fs::create_directories(parent);
          tbb::this_task_arena::isolate([&] {
            io::write_image(*cropped(source, chip.window), parent / name, encoding, output.creation_options, silent);
          });
        };
        write("images", scene.image, image_encoding);
        write("masks", mask_of(scene.labels, gatherer.contract().legend), {Encoding::Type::byte});
        return true;
      },
      [&](bool) { progress.advance("Writing chips", ++written / static_cast<double>(chips.size())); });
}

Table index_of(const std::vector<Placed>& chips, const LabelledGround& ground, std::optional<int> background) {
  using Type = Column::Type;
  return {{{"name", Type::text},
           {"split", Type::text},
           {"scene", Type::text},
           {"column", Type::integer},
           {"row", Type::integer},
           {"target_share"}},
          chips.size(),
          [&, background](std::size_t index) {
            const auto& [chip, split, name] = chips[index];
            return TableRow{name,
                            kSplits.at(split),
                            ground.scenes[chip.scene].image->info().name,
                            std::int64_t{chip.window.x},
                            std::int64_t{chip.window.y},
                            target_share(chip, background)};
          }};
}

Report report_splits(const std::vector<Placed>& chips, const LabelledGround& ground, const Legend& legend, int splits,
                     Progress& progress) {
  Report report = Report::array();
  for (int split = 0; split < splits; ++split) {
    LabelledGround part{{}, ground.classes, {}};
    for (const Placed& placed : chips) {
      if (placed.split == split) part.cells.push_back(placed.chip);
    }
    if (part.cells.empty())
      throw InputError(
          "No chip is left for {}, since the splits may share no ground. Give a smaller --size, a --stride as large as "
          "it, or fewer parts in --split.",
          kSplits.at(split));
    std::vector<std::string> missing = class_names(ground, legend, true);
    for (const std::string& name : class_names(part, legend, true)) std::erase(missing, name);
    if (!missing.empty())
      progress.warn(std::format("The split {} has none of these classes: {}.", kSplits.at(split), listed(missing)));
    Report shares = Report::object();
    const training::ClassCounts totals = part.totals();
    for (std::size_t index = 0; index < legend.size(); ++index)
      shares[legend[index].name] = static_cast<double>(totals[index]) / static_cast<double>(training::sum(totals));
    report.push_back({{"split", kSplits.at(split)}, {"chips", part.cells.size()}, {"class_shares", shares}});
  }
  return report;
}

}  // namespace

Report write_chips(const ChipsOptions& options, Progress& progress) {
  const Stopwatch clock;
  io::check_image_options(options.output.creation_options);
  const std::string& classes = options.gathering.reference.classes;
  check_replaceable(options.output, classes.empty() ? std::vector<fs::path>() : std::vector<fs::path>{classes});
  const io::ScratchFolder staged(io::nearest_existing(options.output.path));
  const DataSet data = list_data(options.scenes, options.labels, options.gathering.scene, progress);
  Gatherer gatherer(options.gathering, options.size, options.output.path, progress);
  LabelledGround ground = gatherer.gather(data.examples, classes.empty() ? Legend() : io::read_legend(classes));
  check_replaceable(options.output, gatherer.files());
  Legend legend = gatherer.contract().legend;

  // In a mask, 0 is the usual value for no target.
  const std::optional<int> background =
      legend.front().value == 0 ? background_of(legend).value_or(0) : background_of(legend);
  ground.cells = windows_on_labels(ground, options.size, options.stride);
  ground.cell_size = round_up(options.size, options.stride);
  ground.recount(progress);
  const std::size_t filtered = std::erase_if(
      ground.cells, [&](const Cell& chip) { return target_share(chip, background) <= options.least_target; });
  if (ground.cells.empty())
    throw InputError(
        "No chip of {} pixels lies within a scene and is over {:g}% target. Give a smaller --size or --min-target.",
        options.size, 100 * options.least_target);

  const training::Partition partition(ground, options.shares, options.seed);
  std::vector<Placed> chips;
  for (const Cell& chip : ground.cells) {
    if (const auto split = partition.part_of(chip.scene, chip.window))
      chips.push_back(
          {chip, *split, std::format("{:03}_{:06}_{:06}.tif", chip.scene + 1, chip.window.y, chip.window.x)});
  }
  const Report splits = report_splits(chips, ground, legend, static_cast<int>(options.shares.size()), progress);
  write_tiles(chips, ground, gatherer, staged.path(), options.output, progress);
  io::write_csv(staged.path() / kIndex, index_of(chips, ground, background));
  for (MapClass& entry : legend) entry.labels = {std::to_string(entry.value)};
  io::write_legend(staged.path() / kLegend, legend);
  publish(staged.path(), options.output.path);
  return {{"output", options.output.path},
          {"chips", chips.size()},
          {"background", background ? Report(legend[*background].name) : Report()},
          {"too_little_target", filtered},
          {"between_splits", ground.cells.size() - chips.size()},
          {"splits", splits},
          {"label_shifts", gatherer.shifts()},
          {"simulated", gatherer.contract().simulated},
          {"seconds", clock.seconds()}};
}

}  // namespace cropmap::pipeline
