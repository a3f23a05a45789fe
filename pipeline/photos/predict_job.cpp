#include "pipeline/photos/predict_job.h"

#include <set>

#include "core/text.h"
#include "io/crs.h"
#include "io/csv.h"
#include "io/folders.h"
#include "io/pictures.h"
#include "io/qgis_style.h"
#include "io/staging.h"
#include "io/vector_writer.h"
#include "pipeline/learning/photo_survey.h"
#include "pipeline/photos/diagnosis.h"
#include "postprocess/photos/overlays.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTable = "predictions.csv";
constexpr const char* kLeaves = "leaves.csv";
constexpr const char* kGallery = "gallery.html";
constexpr const char* kLayer = "photos.gpkg";

std::vector<std::string> list_photos(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    if (!fs::exists(path)) throw InputError("{} does not exist.", path);
    for (const fs::path& file : fs::is_directory(path) ? io::photos_under(path) : std::vector<fs::path>{path}) {
      if (paths.size() == 1 || seen.insert(fs::absolute(file).lexically_normal()).second) files.push_back(file);
    }
  }
  if (files.empty()) throw InputError("There is no photo in {}.", listed(paths));
  return files;
}

/// What is kept of a finding until all are written.
struct Entry {
  std::string failure;
  std::optional<Point> position;
  Diagnosis diagnosis;
};

class Prediction {
 public:
  explicit Prediction(const PredictOptions& options)
      : options_(options),
        files_(list_photos(options.paths)),
        model_(open_model(options.model.file), options.model, options.size, options.explain),
        classes_(postprocess::LeafClasses::of(legend(), options.healthy)),
        staging_(options.output.path, {kTable, kLeaves, kGallery, kLayer, std::format("{}/", io::kPredictionPictures)},
                 options.output.overwrite, {options.paths.begin(), options.paths.end()}),
        entries_(files_.size()) {
    staging_.protect(options.model.file.files());
  }

  Report run(Progress& progress) {
    fs::create_directory(staging_.path(io::kPredictionPictures));
    model_.run(
        files_, [&](std::size_t number, const Finding& finding) { entries_[number] = describe(number, finding); },
        "Predicting", progress);
    Report report = summary();
    if (report["photos"] == 0)
      throw InputError("No photo can be read. The first, {}: {}", files_.front(), entries_.front().failure);
    warn_of_skipped(report["skipped"], progress);
    if (!model_.classifies() && !classes_.healthy)
      progress.note("The model has no class for healthy leaf, so diseased shares are of the whole photo.");

    io::write_csv(staging_.path(kTable), {columns(), entries_.size(), [&](std::size_t number) { return row(number); }});
    std::vector<std::string> written{kTable, kGallery};
    std::vector<std::string> unwritten;
    (write_leaves() ? written : unwritten).emplace_back(kLeaves);
    (write_layer() ? written : unwritten).emplace_back(kLayer);
    std::vector<Card> cards;
    for (Entry& entry : entries_) {
      if (entry.failure.empty()) cards.push_back(std::move(entry.diagnosis.card));
    }
    io::write_file(staging_.path(kGallery), gallery_page(report, legend(), cards));
    staging_.commit(unwritten);
    report["files"] = written;
    return report;
  }

 private:
  const Legend& legend() const { return model_.contract().legend; }

  static std::string picture_name(std::size_t number, const char* ending) {
    return std::format("{}/{:06}{}", io::kPredictionPictures, number + 1, ending);
  }

  std::string save(std::size_t number, const char* ending, const io::Bytes& bytes) const {
    const std::string name = picture_name(number, ending);
    io::write_file(staging_.path(name), std::string(bytes.begin(), bytes.end()));
    return name;
  }

  Entry describe(std::size_t number, const Finding& finding) const {
    if (!finding.failure.empty()) return {finding.failure, {}, {}};
    Entry entry{{},
                finding.photo.position,
                model_.classifies() ? diagnose_class(files_[number], finding, legend(), options_.unsure_below)
                                    : diagnose_mask(files_[number], finding, legend(), classes_)};
    const auto show = [&](const char* ending, const Picture& picture) {
      entry.diagnosis.card.pictures.push_back(
          save(number, ending, io::jpeg_bytes(picture.width, picture.height, picture.values)));
    };
    const Picture small = finding.photo.within(Card::kPictureSide);
    show(".jpg", small);
    if (options_.explain) show("-heat.jpg", postprocess::with_heat(small, model_.inspect(finding).heat));
    if (model_.classifies()) return entry;
    const ClassBlock& mask = finding.mask;
    show("-tinted.jpg", with_mask(small, mask, legend(), classes_));
    std::vector<std::array<std::uint8_t, 4>> palette(kNoClass);
    for (const auto& [value, name, colour, labels] : legend()) palette[value] = {colour[0], colour[1], colour[2], 255};
    std::vector<std::uint8_t> values = mask.classes;
    for (std::uint8_t& value : values) value = legend()[value].value;
    save(number, "-mask.png", io::png_bytes(mask.window.width, mask.window.height, values, palette));
    return entry;
  }

  std::vector<Column> columns() const {
    using Type = Column::Type;
    std::vector<Column> all{{"file", Type::text}, {"class", Type::text}};
    std::ranges::move(model_.classifies() ? class_columns() : mask_columns(legend()), std::back_inserter(all));
    if (!model_.classifies()) all.push_back({"mask", Type::text});
    all.insert(all.end(), {{"longitude"}, {"latitude"}, {"error", Type::text}});
    return all;
  }

  TableRow row(std::size_t number) const {
    const auto& [failure, position, diagnosis] = entries_[number];
    TableRow cells{files_[number]};
    if (failure.empty()) {
      cells.emplace_back(legend()[diagnosis.card.index].name);
      std::ranges::copy(diagnosis.cells, std::back_inserter(cells));
      if (!model_.classifies()) cells.emplace_back(picture_name(number, "-mask.png"));
      if (position) cells.insert(cells.end(), {position->x, position->y});
    }
    cells.resize(columns().size());
    if (!failure.empty()) cells.back() = failure;
    return cells;
  }

  bool write_leaves() const {
    if (model_.classifies() || !classes_.healthy) return false;
    std::vector<const TableRow*> rows;
    for (const Entry& entry : entries_) {
      for (const TableRow& leaf : entry.diagnosis.leaves) rows.push_back(&leaf);
    }
    io::write_csv(staging_.path(kLeaves),
                  {leaf_columns(), rows.size(), [&](std::size_t index) { return *rows[index]; }});
    return true;
  }

  /// Its last column is the picture's path, in place of an error.
  bool write_layer() const {
    if (std::ranges::none_of(entries_, [](const Entry& entry) { return entry.position.has_value(); })) return false;
    io::VectorLayer layer{"photos", io::geographic_crs(), io::VectorLayer::Shape::point, columns()};
    layer.columns.back().name = "picture";
    io::VectorWriter writer(staging_.path(kLayer), layer);
    for (std::size_t number = 0; number < entries_.size(); ++number) {
      const auto& [failure, position, diagnosis] = entries_[number];
      if (!position) continue;
      TableRow cells = row(number);
      cells.back() = fs::absolute(options_.output.path / diagnosis.card.pictures.back()).string();
      writer.write(cells, *position);
    }
    writer.finish(io::photo_style(legend()));
    return true;
  }

  Report summary() const {
    Report skipped = Report::array();
    std::vector<int> counts(legend().size());
    int unsure = 0;
    int located = 0;
    for (std::size_t number = 0; number < entries_.size(); ++number) {
      const auto& [failure, position, diagnosis] = entries_[number];
      if (!failure.empty()) skipped.push_back({{"file", files_[number]}, {"reason", failure}});
      if (failure.empty()) ++counts[diagnosis.card.index];
      unsure += diagnosis.card.unsure ? 1 : 0;
      located += position ? 1 : 0;
    }
    Report report{{"output", options_.output.path},
                  {"model", options_.model.file.path},
                  {"photos", entries_.size() - skipped.size()}};
    for (std::size_t index = 0; index < counts.size(); ++index)
      report["classes"].push_back({{"class_name", legend()[index].name}, {"photos", counts[index]}});
    if (model_.classifies()) report["unsure"] = unsure;
    report.update({{"with_position", located}, {"skipped", skipped}, {"exit_code", skipped.empty() ? 0 : 3}});
    return report;
  }

  const PredictOptions& options_;
  std::vector<std::string> files_;
  PhotoModel model_;
  postprocess::LeafClasses classes_;
  io::Staging staging_;
  std::vector<Entry> entries_;
};

}  // namespace

Report predict(const PredictOptions& options, Progress& progress) {
  const Stopwatch clock;
  Report report = Prediction(options).run(progress);
  report["seconds"] = clock.seconds();
  return report;
}

}  // namespace cropmap::pipeline
