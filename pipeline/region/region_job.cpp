#include "pipeline/region/region_job.h"

#include <oneapi/tbb/parallel_invoke.h>

#include "core/error.h"
#include "io/csv.h"
#include "io/ground.h"
#include "io/qgis_style.h"
#include "io/staging.h"
#include "pipeline/analysis/class_table.h"
#include "pipeline/analysis/outputs.h"
#include "pipeline/map_files.h"
#include "pipeline/region/alignment.h"
#include "pipeline/region/products.h"
#include "pipeline/report/facts.h"
#include "pipeline/report/stac_item.h"
#include "pipeline/warning_log.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using Preference = RegionOptions::Preference;
using Alignment = RegionOptions::Alignment;

constexpr const char* kSceneTable = "scenes.csv";
constexpr const char* kClassNames = "classes.tif.aux.xml";

class RegionMaker {
 public:
  RegionMaker(RegionRequest request, const Edition& earlier, const BatchFolder& folder, Progress& user)
      : request_(std::move(request)), options_(request_.options), earlier_(earlier), folder_(folder), progress_(user) {
    edition_.key = request_.key();
    edition_.files = files_for(options_.only, !options_.zones.path.empty());
  }

  RegionResult make() {
    choose_lattice();
    place_scenes();
    end_stage("aligning");
    const CellRecipe recipe{edition_.lattice,         options_,           request_.clip_key,
                            request_.contract.legend, is_wanted(kFields), folder_.cells()};
    Cells cells = make_cells(placed_, recipe, progress_);
    for (const Cell& cell : cells.all) edition_.cells.push_back(cell.name);
    const CellMap map(std::move(cells.all), recipe,
                      std::ranges::any_of(placed_, [](const PlacedScene& scene) { return scene.record->simulated; }));
    edition_.run = map.header.run;
    end_stage("mosaicking");

    draft_ = start_edition(folder_);
    write_layers_and_fields(map);
    std::ranges::sort(edition_.cells);
    end_stage("finishing");
    Report zones = Report::object();
    if (is_wanted(kZoneTable)) {
      zones = write_region_zones(map, options_.zones, request_.zones_key, folder_.current(), draft_, progress_);
      end_stage("zones");
    }
    write_reports(map);
    edition_.areas.update(zones);
    edition_.published_at = seconds_now();
    publish(edition_, earlier_, draft_, folder_);
    return {edition_, cells.made};
  }

 private:
  bool is_wanted(const char* file) const { return std::ranges::count(edition_.files, file) > 0; }

  void end_stage(const char* name) { seconds_[name] = std::exchange(clock_, {}).seconds(); }

  /// It stays as it is while scenes come and go.
  void choose_lattice() {
    edition_.crs_key = key_of(options_.crs);
    edition_.lattice_key = key_of({options_.crs, options_.resolution.value_or(0), request_.model_key});
    edition_.lattice = earlier_.lattice;
    if (edition_.lattice_key == earlier_.lattice_key) return;
    std::vector<const SceneRecord*> records;
    for (const SceneNote& note : request_.scenes) {
      if (note.record != nullptr) records.push_back(note.record);
    }
    edition_.lattice = lattice_for(
        records, edition_.crs_key == earlier_.crs_key ? earlier_.lattice.home.crs : options_.crs, options_.resolution);
  }

  void place_scenes() {
    const Lattice& lattice = edition_.lattice;
    std::map<std::string, io::Reprojection> to_own;
    int last_number = 0;
    for (const auto& [id, scene] : earlier_.scenes) last_number = std::max(last_number, scene.number);
    for (SceneNote& note : request_.scenes) {
      if (note.record == nullptr) continue;
      const std::string& crs = note.record->grid.crs;
      PlacedScene scene(note.id, *note.record, folder_.scene(note.id), lattice,
                        to_own.try_emplace(crs, lattice.home.crs, crs).first->second);
      edition_.scenes[note.id] = {0, note.record->stamp, {}, note.record->observed_ha, note.record->keys.mask};
      if (!scene.fits) {
        note.status = "failed";
        note.reason = kMisplaced;
        continue;
      }
      const int before = earlier_.scenes.contains(note.id) ? earlier_.scenes.at(note.id).number : 0;
      scene.number = before != 0 ? before : ++last_number;
      placed_.push_back(std::move(scene));
    }
    if (placed_.empty()) throw InputError("No scene has a place in {}. Check --crs.", io::crs_name(lattice.home.crs));
    if (last_number >= int{io::kNoSource}) throw InputError("A region takes at most {} scenes.", io::kNoSource - 1);
    if (options_.alignment != Alignment::none) {
      edition_.ties = align(placed_, lattice, edition_.lattice_key == earlier_.lattice_key ? earlier_ : Edition{},
                            options_.alignment == Alignment::keep_earlier, progress_);
    }
    for (const PlacedScene& scene : placed_) {
      edition_.scenes[scene.id].number = scene.number;
      edition_.scenes[scene.id].shift = scene.shift;
    }
    // A scene without a date comes last either way.
    std::ranges::stable_sort(placed_, [&](const PlacedScene& first, const PlacedScene& second) {
      const std::string& own = date_of(first);
      const std::string& other = date_of(second);
      return options_.preference == Preference::oldest && !own.empty() && !other.empty() ? own < other : own > other;
    });
  }

  const std::string& date_of(const PlacedScene& scene) const {
    return std::ranges::lower_bound(request_.scenes, scene.id, {}, &SceneNote::id)->date;
  }

  void write_layers_and_fields(const CellMap& map) {
    constexpr std::size_t kMostWithoutOverview = 1U << 31U;
    const std::size_t pixels = map.frame.area();
    if (static_cast<double>(pixels) > 1e6 * options_.single_file_megapixels)
      std::erase_if(edition_.files, [](const std::string& file) { return file == kClasses || file == kConfidence; });
    const auto write_single = [&](const char* file, io::Layer layer) {
      if (!is_wanted(file)) return;
      if (edition_.run != earlier_.run || !fs::exists(folder_.current() / file)) {
        write_single_layer(map, layer, draft_ / file);
        return;
      }
      carry_over(folder_.current() / file, draft_);
      if (layer == io::Layer::classes && fs::exists(folder_.current() / kClassNames))
        carry_over(folder_.current() / kClassNames, draft_);
    };
    tbb::parallel_invoke(
        [&] {
          if (is_wanted(kFields))
            write_region_fields(map, options_.cleanup.vertex_limit, earlier_, folder_.current(), edition_, draft_);
        },
        [&] { write_single(kConfidence, io::Layer::confidence); }, [&] { write_single(kClasses, io::Layer::classes); },
        [&] {
          const std::string overview = write_virtual_layers(map, pixels > kMostWithoutOverview, draft_);
          if (!overview.empty()) edition_.cells.push_back(overview);
        });
    if (fs::exists(draft_ / kClassNames)) edition_.files.emplace_back(kClassNames);
    for (const io::Layer layer : io::kLayers) edition_.files.push_back(name_of(layer) + ".vrt");
    edition_.files.emplace_back(kSceneTable);
  }

  /// Returns the entries "areas" and "totals".
  Report write_areas(const CellMap& map) const {
    postprocess::ClassCovers covers;
    std::int64_t doubtful = 0;
    for (const Cell& cell : map.cells) {
      for (const auto& [value, cover] : cell.covers) covers[value] += cover;
      doubtful += cell.low_confidence_pixels;
    }
    const PixelAreas areas = io::ground_areas(map.header.grid);
    const postprocess::Cover mapped = total_of(covers);
    postprocess::Cover unobserved{static_cast<double>(map.frame.area()) - mapped.pixels, -mapped.area};
    for (int row = 0; row < map.frame.height; ++row) unobserved.area += areas.of_run(row, 0, map.frame.width);
    if (unobserved.pixels == 0) unobserved.area = 0;
    if (is_wanted(kAreas)) io::write_csv(draft_ / kAreas, class_table(map.header.legend, covers, areas));
    return area_facts(map.header.legend, covers, unobserved, doubtful, areas);
  }

  void write_reports(const CellMap& map) {
    const Report areas = write_areas(map);
    edition_.areas = areas;
    if (is_wanted(kClassStyle)) io::write_file(draft_ / kClassStyle, io::raster_style(map.header.legend));
    const Table scenes = scene_table(request_.scenes, placed_, map.lattice);
    io::write_csv(draft_ / kSceneTable, scenes);

    std::vector<std::string> warnings = progress_.warnings;
    if (const auto failed = std::ranges::count(request_.scenes, "failed", &SceneNote::status); failed > 0)
      warnings.push_back(std::format("Scenes that failed: {}. The table below says why.", failed));
    Report facts{{"simulated", map.header.simulated},
                 {"inputs", std::format("{} scenes, each with its own item under scenes/", placed_.size())},
                 {"model", model_facts(request_.model_path, request_.contract)},
                 {"steps", {"mosaicking"}},
                 {"details", {{"cells", map.cells.size()}, {"cell_size", kCellSize}}},
                 {"settings", Cleanup(options_.cleanup, map.lattice.home).settings},
                 {"scenes", as_report(scenes)},
                 {"options", request_.given},
                 {"seconds", seconds_},
                 {"warnings", warnings}};
    facts.update(areas);
    SourceInfo region;
    region.name = folder_.root();
    region.grid = map.header.grid;
    std::string first_date;
    for (const PlacedScene& scene : placed_) {
      const std::string& date = date_of(scene);
      if (date > region.time.substr(0, date.size())) set_time(region, date);
      if (!date.empty() && (first_date.empty() || date < first_date)) first_date = date;
    }
    Report item = stac_item(region, map.header.legend, edition_.files, facts);
    if (!first_date.empty())
      item["properties"].update({{"start_datetime", first_date + "T00:00:00Z"},
                                 {"end_datetime", region.time.substr(0, first_date.size()) + "T23:59:59Z"}});
    if (is_wanted(kItem)) io::write_file(draft_ / kItem, as_text(item));
    if (is_wanted(kPage)) io::write_file(draft_ / kPage, region_page(item, map, request_.scenes, placed_, draft_));
  }

  RegionRequest request_;
  const RegionOptions& options_;
  const Edition& earlier_;
  const BatchFolder& folder_;
  WarningLog progress_;
  Stopwatch clock_;
  Report seconds_;
  Edition edition_;
  std::vector<PlacedScene> placed_;
  fs::path draft_;
};

}  // namespace

std::string RegionRequest::key() const {
  Record parts{options.crs,
               options.resolution.value_or(0),
               clip_key,
               zones_key,
               options.zones.declared_field,
               model_key,
               options.cleanup.min_area.value_or(-1),
               options.cleanup.simplify.value_or(-1),
               options.cleanup.vertex_limit,
               options.preference,
               options.alignment,
               options.single_file_megapixels,
               options.only,
               options.creation_options};
  for (const SceneNote& note : scenes)
    parts.push_back({note.id, note.date, note.status, note.record != nullptr ? note.record->stamp : ""});
  return key_of(parts);
}

RegionResult publish_region(RegionRequest request, const Edition& earlier, const BatchFolder& folder, Progress& user) {
  try {
    return RegionMaker(std::move(request), earlier, folder, user).make();
  } catch (const std::exception&) {
    // On a full disk, the draft's room is needed.
    sweep(read_edition(folder), folder);
    throw;
  }
}

}  // namespace cropmap::pipeline
