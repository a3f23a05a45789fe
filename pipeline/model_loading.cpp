#include "pipeline/model_loading.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "inference/onnx/onnx_module.h"
#include "io/legend_file.h"
#include "io/text_file.h"

namespace cropmap::pipeline {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::vector<double> numbers_in(const json& value) {
  return value.is_number() ? std::vector{value.get<double>()} : value.get<std::vector<double>>();
}

void declare(const std::string& key, const json& value, const fs::path& path, inference::Declaration& declared) {
  if (key == "bands") {
    declared.bands = declared_bands(value);
  } else if (key == "mean") {
    declared.means = numbers_in(value);
  } else if (key == "std") {
    declared.deviations = numbers_in(value);
  } else if (key == "classes") {
    declared.legend = value.is_string() ? io::read_legend(path.parent_path() / value.get<std::string>())
                                        : inference::legend_in_order(value);
  } else if (key == "resolution") {
    declared.resolution_m = value.get<double>();
  } else if (key == "tile") {
    declared.tile_size = value.get<int>();
  } else if (key == "values") {
    declared.kind = parse_value_kind(lower_case(trimmed(value.get<std::string>())));
    if (!declared.kind) throw InputError("In {}, values must be dn, toa, surface or colour8.", path);
  } else {
    throw InputError("{} has the key '{}'. It may have bands, mean, std, classes, resolution, tile and values.", path,
                     key);
  }
}

inference::Declaration read_side_file(const fs::path& path) {
  inference::Declaration declared;
  std::string place;
  try {
    for (const auto& [key, value] : json::parse(io::read_text_file(path)).get<json::object_t>()) {
      place = std::format(" at '{}'", key);
      declare(lower_case(trimmed(key)), value, path, declared);
    }
  } catch (const json::exception& failure) {
    throw InputError("{} cannot be read as a model's contract{}: {}", path, place, failure.what());
  }
  return declared;
}

}  // namespace

std::vector<fs::path> ModelFile::files() const {
  if (!side_file.empty()) return {path, side_file};
  const fs::path beside = fs::path(path).replace_extension(".contract.json");
  return inference::looks_like_onnx(path) && fs::exists(beside) ? std::vector{path, beside} : std::vector{path};
}

inference::Model open_model(const ModelFile& file) {
  if (!inference::looks_like_onnx(file.path)) return inference::load_model(file.path);
  const inference::OnnxFile onnx = inference::onnx_module().read(file.path);
  const std::vector<fs::path> files = file.files();
  const inference::Declaration beside = files.size() > 1 ? read_side_file(files.back()) : inference::Declaration{};
  return {inference::contract_of(onnx, {beside, file.declared}), {}, {}, onnx};
}

Legend declared_legend(const std::vector<std::string>& names) {
  return names.size() == 1 && lower_case(names[0]).ends_with(".csv") ? io::read_legend(names[0])
                                                                     : inference::legend_in_order(names);
}

std::vector<Band> declared_bands(const std::vector<std::string>& names) {
  std::vector<Band> bands;
  bands.reserve(names.size());
  for (const std::string& name : names) bands.push_back({band_name(name)});
  return bands;
}

}  // namespace cropmap::pipeline
