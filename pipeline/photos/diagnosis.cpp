#include "pipeline/photos/diagnosis.h"

#include <cmath>

namespace cropmap::pipeline {
namespace {

using Type = Column::Type;

double rounded(double share) { return std::round(1e4 * share) / 1e4; }

}  // namespace

std::string chance_text(const Finding& finding, int index, const Legend& legend) {
  return std::format("{}, {:.0f}%", legend[index].name, 100 * finding.probabilities[index]);
}

std::vector<Column> class_columns() {
  return {{"probability"}, {"runner_up", Type::text}, {"runner_up_probability"}, {"unsure", Type::integer}};
}

Diagnosis diagnose_class(const std::string& file, const Finding& finding, const Legend& legend, double unsure_below) {
  const int first = finding.ranking.at(0);
  const int second = finding.ranking.at(1);
  const double probability = rounded(finding.probabilities[first]);
  const bool unsure = probability < unsure_below;
  return {{file,
           first,
           {},
           chance_text(finding, first, legend) + (unsure ? "; or " + chance_text(finding, second, legend) : ""),
           unsure},
          {probability, legend[second].name, rounded(finding.probabilities[second]), std::int64_t{unsure ? 1 : 0}}};
}

std::vector<Column> mask_columns(const Legend& legend) {
  std::vector<Column> columns{{"diseased_share"}, {"share_of", Type::text}, {"leaves", Type::integer}};
  for (const MapClass& entry : legend) add_column(columns, {"cover_" + entry.name});
  return columns;
}

std::vector<Column> leaf_columns() {
  std::vector<Column> columns{{"file", Type::text}};
  for (const char* name : {"leaf", "x", "y", "width", "height", "pixels"})
    columns.push_back({name, Type::long_integer});
  columns.push_back({"diseased_share"});
  return columns;
}

Diagnosis diagnose_mask(const std::string& file, const Finding& finding, const Legend& legend,
                        const postprocess::LeafClasses& classes) {
  // A few stray pixels do not name a disease.
  constexpr double kLeastShare = 0.001;
  const ClassBlock& mask = finding.mask;
  std::vector<std::size_t> pixels(legend.size());
  for (const std::uint8_t index : mask.classes) ++pixels[index];
  const auto cover = [&](int index) {
    return static_cast<double>(pixels[index]) / static_cast<double>(mask.window.area());
  };
  double diseased = 0;
  int worst = -1;
  for (int index = 0; index < std::ssize(legend); ++index) {
    if (!classes.is_disease(index)) continue;
    diseased += cover(index);
    if (worst < 0 || pixels[index] > pixels[worst]) worst = index;
  }
  const std::vector<postprocess::Leaf> leaves =
      classes.healthy ? find_leaves(mask, classes) : std::vector<postprocess::Leaf>();
  const bool lacks_leaf = classes.healthy && leaves.empty();
  const double share = classes.healthy && !lacks_leaf ? diseased / (diseased + cover(*classes.healthy)) : diseased;
  const int unharmed = (lacks_leaf || !classes.healthy ? classes.background : classes.healthy).value_or(0);
  const std::string whole = classes.healthy ? "leaf" : "photo";
  Diagnosis diagnosis{{file,
                       share >= kLeastShare && !lacks_leaf ? worst : unharmed,
                       {},
                       lacks_leaf ? "No leaf" : std::format("{:.1f}% of the {} is diseased", 100 * share, whole)},
                      {lacks_leaf ? TableCell() : rounded(share), whole,
                       classes.healthy ? TableCell(std::ssize(leaves)) : TableCell()}};
  for (int index = 0; index < std::ssize(legend); ++index) diagnosis.cells.emplace_back(rounded(cover(index)));

  const double scale = 1.0 * finding.photo.extent.width / mask.window.width;
  const auto in_photo = [&](double length) { return std::int64_t{std::llround(scale * length)}; };
  for (const auto& [box, size, diseased_size] : leaves) {
    diagnosis.leaves.push_back({file, std::ssize(diagnosis.leaves) + 1, in_photo(box.x), in_photo(box.y),
                                in_photo(box.width), in_photo(box.height), in_photo(scale * size),
                                rounded(1.0 * diseased_size / size)});
  }
  return diagnosis;
}

}  // namespace cropmap::pipeline
