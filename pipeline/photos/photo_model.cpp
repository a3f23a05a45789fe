#include "pipeline/photos/photo_model.h"

#include <cmath>
#include <numeric>

#include "inference/runner.h"
#include "inference/torch/torch_module.h"
#include "io/photo_source.h"
#include "preprocess/bands.h"
#include "tiling/decision.h"
#include "tiling/stream.h"

namespace cropmap::pipeline {
namespace {

using inference::Task;

/// That of the photos that an earlier release trained on is not recorded.
constexpr int kUnknownSize = 1024;

void check_fit(const inference::Model& model, const std::filesystem::path& path, bool resized, bool inspects) {
  const inference::Contract& contract = model.contract;
  const bool classifies = contract.task == Task::photos;
  const bool takes_colour =
      std::ranges::equal(contract.bands, io::picture_info("", {}).bands, {}, &Band::name, &Band::name) &&
      (contract.kind == ValueKind::colour8 || contract.kind == ValueKind::unknown);
  if (!takes_colour || contract.pixel_size || (!classifies && contract.task != Task::segmentation))
    throw InputError("{} was not trained on photos. Use it with cropmap map.", path);
  if (classifies && resized)
    throw InputError("{} takes photos only at the size that it learnt at. Leave --size out.", path);
  if (inspects && !classifies) throw InputError("{} draws masks, which need no --explain.", path);
  if (inspects && model.onnx)
    throw InputError("--explain needs gradients, so give it the .safetensors model in place of {}.", path);
}

}  // namespace

PhotoModel::PhotoModel(inference::Model model, const ModelOptions& options, std::optional<int> size, bool inspects)
    : model_(std::move(model)),
      options_(options),
      precision_(choose_precision(model_.precision, options.precision, options.device.cuda_index.has_value())),
      size_(size.value_or(contract().photo_size > 0 ? contract().photo_size : kUnknownSize)) {
  check_fit(model_, options.file.path, size.has_value(), inspects);
  if (inspects) inspector_ = inference::torch_module().make_inspector(model_, options.device);
}

std::shared_ptr<Predictor> PhotoModel::predictor_for(const Window& tile) const {
  // Photos smaller than a tile may come in any number of sizes.
  constexpr std::size_t kMostKept = 8;
  const std::scoped_lock lock(mutex_);
  const std::pair size(tile.width, tile.height);
  if (predictors_.contains(size)) return predictors_[size];
  if (predictors_.size() == kMostKept) predictors_.clear();
  return predictors_[size] = inference::make_predictor(model_, options_.device, precision_, tile);
}

SourcePtr PhotoModel::input_of(const io::Photo& photo) const {
  return preprocess::normalised(
      io::picture_source("a photo", classifies() ? photo.squared(size_) : photo.within(size_)), contract().statistics);
}

ClassBlock PhotoModel::draw_mask(const Source& input) const {
  const Window whole = input.grid().window();
  const tiling::TileLayout layout = layout_for(input.grid(), model_, options_);
  ClassBlock mask{whole, std::vector<std::uint8_t>(whole.area()), {}};
  tiling::classify(
      input, *predictor_for(layout[0].input), tiling::numbered_in_order(contract().legend), layout,
      [&](const ClassBlock& part) { copy_overlap(part.classes.data(), part.window, mask.classes.data(), whole); });
  return mask;
}

std::vector<Finding> PhotoModel::examine(std::span<const std::string> files) const {
  std::vector<Finding> findings(files.size());
  std::vector<Block> inputs;
  for (auto file = files.begin(); Finding& finding : findings) {
    try {
      finding.photo = io::read_photo(*file++, classifies() ? io::Fit::squared : io::Fit::within, size_);
    } catch (const InputError& reason) {
      finding.failure = reason.what();
      continue;
    }
    const SourcePtr input = input_of(finding.photo);
    if (classifies()) {
      inputs.push_back(input->read(input->grid().window()));
    } else {
      finding.mask = draw_mask(*input);
    }
  }
  if (inputs.empty()) return findings;
  const std::vector<Block> answers = predictor_for(inputs.front().window)->predict(inputs);
  for (auto answer = answers.begin(); Finding& finding : findings) {
    if (!finding.failure.empty()) continue;
    finding.probabilities = (answer++)->values;
    if (!std::isfinite(std::reduce(finding.probabilities.begin(), finding.probabilities.end())))
      throw InputError("{} gives scores that are not numbers.", options_.file.path);
    finding.ranking.resize(finding.probabilities.size());
    std::iota(finding.ranking.begin(), finding.ranking.end(), 0);
    std::ranges::stable_sort(finding.ranking, std::greater{}, [&](int index) { return finding.probabilities[index]; });
  }
  return findings;
}

void PhotoModel::run(const std::vector<std::string>& files, const std::function<void(std::size_t, const Finding&)>& see,
                     const std::string& task, Progress& progress) const {
  const std::size_t batch = classifies() ? predictor_for({0, 0, size_, size_})->batch_size() : 1;
  const auto work = [&](std::size_t number) {
    const std::size_t first = number * batch;
    const std::span some = std::span(files).subspan(first, std::min(batch, files.size() - first));
    // While it waits for its own tiles, with the lock perhaps, a worker must not take up another photo.
    const std::vector<Finding> findings = tbb::this_task_arena::isolate([&] { return examine(some); });
    for (std::size_t index = 0; index < findings.size(); ++index) see(first + index, findings[index]);
    return first + findings.size();
  };
  tiling::stream((files.size() + batch - 1) / batch, work, [&](std::size_t done) {
    progress.advance(task, static_cast<double>(done) / static_cast<double>(files.size()));
  });
}

inference::Insight PhotoModel::inspect(const Finding& finding) const {
  return inspector_(input_of(finding.photo)->read({0, 0, size_, size_}), finding.ranking.front());
}

}  // namespace cropmap::pipeline
