#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "io/label_readers.h"
#include "io/polygons.h"

namespace cropmap::io {
namespace {

/// The fields whose values the legend lists about as often as any; all of them if it lists none.
std::vector<std::string> fields_matching(OGRLayer& layer, std::vector<std::string> fields, const Legend& legend) {
  std::map<std::string, int> matches;
  int best = 0;
  int looked_at = 0;
  for (const auto& feature : layer) {
    if (legend.empty() || ++looked_at > 2000) break;
    for (const std::string& field : fields) {
      if (class_listing(legend, feature->GetFieldAsString(field.c_str()))) best = std::max(best, ++matches[field]);
    }
  }
  std::erase_if(fields, [&](const std::string& field) { return best > 0 && 2 * matches[field] <= best; });
  return fields;
}

std::optional<std::string> choose_field(OGRLayer& layer, const std::string& path, const std::string& wanted,
                                        const Legend& legend) {
  std::vector<std::string> fields;
  for (const OGRFieldDefn* field : layer.GetLayerDefn()->GetFields()) fields.emplace_back(field->GetNameRef());
  if (!wanted.empty()) return fields[field_named(layer, wanted, path)];
  const auto find = [&](const std::string& name) { return std::ranges::find(fields, lower_case(name), lower_case); };
  for (const char* serial_number : {"id", "fid", "objectid"}) {
    if (find(serial_number) != fields.end()) fields.erase(find(serial_number));
  }
  if (fields.empty()) return std::nullopt;
  fields = fields_matching(layer, fields, legend);
  if (fields.size() == 1) return fields.front();
  for (const char* usual : {"class_name", "class", "label", "crop", "crop_type", "class_value"}) {
    if (find(usual) != fields.end()) return *find(usual);
  }
  throw InputError("Which field of {} holds the class? Give --label-field one of: {}.", path, listed(fields));
}

}  // namespace

std::optional<std::string> choose_label_field(OGRLayer& layer, const std::string& path, const std::string& wanted,
                                              const Legend& legend, Progress& progress) {
  std::optional<std::string> field = choose_field(layer, path, wanted, legend);
  if (field && wanted.empty()) progress.note(std::format("The labels come from the field '{}'.", *field));
  return field;
}

void LabelledOutlines::add(const std::string& label, Outline outline) {
  if (outline.touched.empty()) return;
  outline.code = codes_.emplace(label, static_cast<int>(codes_.size()) + 1).first->second;
  outlines_.push_back(std::move(outline));
}

Labels LabelledOutlines::burnt(SourceInfo info) && {
  const Region region = burn(std::move(info), std::move(outlines_));
  Labels labels{region.inside, {}, region.bounds};
  for (const auto& [label, code] : codes_) labels.meanings[code] = {label, ""};
  return labels;
}

Labels read_label_polygons(GDALDataset& dataset, const SourceInfo& scene, const LabelOptions& options,
                           const Legend& legend, Progress& progress) {
  const std::string path = dataset.GetDescription();
  OGRLayer& layer = choose_layer(dataset, options.layer, "Name one with --label-layer.");
  const std::optional<std::string> field = choose_label_field(layer, path, options.field, legend, progress);

  LabelledOutlines outlines;
  int unusable = 0;
  read_outlines(dataset, layer, scene, progress, [&](const OGRFeature& feature, Outline outline) {
    const std::string label = trimmed(field ? feature.GetFieldAsString(field->c_str()) : layer.GetName());
    unusable += !outline.shape || label.empty() ? 1 : 0;
    if (!label.empty() && !outline.touched.empty()) outlines.add(require_utf8(label, path), std::move(outline));
  });
  if (unusable == layer.GetFeatureCount()) throw InputError("{} has no polygon with a label.", path);
  if (unusable > 0)
    progress.warn(std::format("Features of {} without a polygon or a label are left out: {}.", path, unusable));
  return std::move(outlines).burnt(label_source_info(dataset, scene));
}

}  // namespace cropmap::io
