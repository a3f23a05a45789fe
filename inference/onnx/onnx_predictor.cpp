#include "inference/onnx/onnx_predictor.h"

#include <onnxruntime_cxx_api.h>

#include <cmath>
#include <mutex>
#include <random>

#include "core/error.h"
#include "inference/batch.h"
#include "inference/cpu/passes.h"

namespace cropmap::inference {
namespace {

Ort::Session open_session(const std::filesystem::path& path, const Device& device) {
  // Never destroyed, since the CUDA provider may have been unloaded by then. Errors come as exceptions.
  static const auto* const environment = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "cropmap");
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  if (device.cuda_index) {
    Ort::CUDAProviderOptions cuda;
    cuda.Update({{"device_id", std::to_string(*device.cuda_index)}, {"use_tf32", "0"}});
    options.AppendExecutionProvider_CUDA_V2(*cuda);
  }
  return {*environment, path.c_str(), options};
}

bool within_zero_and_one(const Block& block) {
  constexpr float kRounding = 1e-3F;
  return std::ranges::count_if(block.values, [](float value) { return std::abs(value - 0.5F) > 0.5F + kRounding; }) ==
         0;
}

class OnnxPredictor final : public Predictor {
 public:
  OnnxPredictor(const OnnxFile& file, const Contract& contract, const Device& device, const Window& tile)
      : path_(file.path),
        fixed_batch_(file.input[0]),
        classes_(static_cast<int>(contract.legend.size())),
        task_(contract.task),
        on_gpu_(device.cuda_index.has_value()),
        session_(open_session(path_, device)),
        input_name_(session_.GetInputNames().front()),
        output_name_(session_.GetOutputNames().front()),
        gives_probabilities_(probe(tile, static_cast<int>(contract.bands.size()))) {}

  int class_count() const override { return classes_; }
  int batch_size() const override {
    if (fixed_batch_ > 0) return static_cast<int>(fixed_batch_);
    if (task_ == Task::patches) return 32;
    return on_gpu_ ? 8 : 1;
  }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (std::size_t first = 0; first < tiles.size(); first += batch_size()) {
      for (Block& output : run(tiles.subspan(first, std::min<std::size_t>(batch_size(), tiles.size() - first)))) {
        results.push_back(as_probabilities(std::move(output)));
      }
    }
    return results;
  }

 private:
  std::vector<Block> run(std::span<const Block> tiles) const {
    const Window& size = tiles.front().window;
    const std::array<std::int64_t, 4> shape{std::max(fixed_batch_, std::ssize(tiles)), tiles.front().bands, size.height,
                                            size.width};
    std::vector<float> values(shape[0] * tiles.front().values.size());
    for (auto next = values.begin(); const Block& tile : tiles) next = std::ranges::copy(tile.values, next).out;
    const Ort::Value input = Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                                      values.data(), values.size(), shape.data(), shape.size());
    const char* input_name = input_name_.c_str();
    const char* output_name = output_name_.c_str();
    // On a GPU, every run at once would take memory of its own.
    auto lock = on_gpu_ ? std::unique_lock(gpu_mutex_) : std::unique_lock<std::mutex>();
    const std::vector<Ort::Value> outputs = session_.Run({}, &input_name, &input, 1, &output_name, 1);

    const std::vector<std::int64_t> given = outputs.front().GetTensorTypeAndShapeInfo().GetShape();
    const Window answer = answers_once(task_) ? centre_pixel(size) : size;
    if (given.size() != 4 || given[0] != shape[0] || given[2] != answer.height || given[3] != answer.width) {
      throw InputError("{} does not give a score for each pixel of a tile of {} x {}.", path_, size.width, size.height);
    }
    if (std::max(given[1], 2L) != classes_) {
      throw InputError("{} gives {} channels, which do not fit {} classes. Name them all with --model-classes.", path_,
                       given[1], classes_);
    }
    return blocks_of(outputs.front().GetTensorData<float>(), static_cast<int>(given[1]), tiles, task_);
  }

  /// Whether the outputs stay between 0 and 1 for noise that grows from 1 in the top row to 10,000 in the last, since
  /// the network may do its own scaling. Scores before a softmax or a sigmoid do not.
  bool probe(const Window& tile, int bands) const {
    Block noise(tile, bands);
    std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): the answer must never vary
    std::uniform_real_distribution<float> unit(-1, 1);
    for (std::size_t i = 0; i < noise.values.size(); ++i) {
      noise.values[i] =
          unit(random) * std::pow(1e4F, static_cast<float>(i % tile.area()) / static_cast<float>(tile.area()));
    }
    return within_zero_and_one(run({&noise, 1}).front());
  }

  Block as_probabilities(Block block) const {
    if (gives_probabilities_ && !within_zero_and_one(block)) {
      throw InputError("{} seemed to give probabilities, but not here. Export it with its softmax or sigmoid.", path_);
    }
    if (block.bands == 1) {
      // The one channel is the second class's. Against a score of 0 for the first, a softmax is its sigmoid.
      block.bands = 2;
      block.values.insert(block.values.begin(), block.window.area(), 0.0F);
      if (gives_probabilities_)
        std::ranges::transform(block.plane(1), block.values.begin(), [](float p) { return 1 - p; });
    }
    const cpu::Extent extent{static_cast<std::size_t>(block.window.height),
                             static_cast<std::size_t>(block.window.width), static_cast<std::size_t>(classes_)};
    // A sigmoid for each class need not add up to one.
    (gives_probabilities_ ? cpu::scale_planes_to_one : cpu::softmax_of_planes)(block.values.data(), extent);
    block.clear_invalid();
    return block;
  }

  std::filesystem::path path_;
  std::int64_t fixed_batch_;
  int classes_;
  Task task_;
  bool on_gpu_;
  mutable std::mutex gpu_mutex_;
  mutable Ort::Session session_;
  std::string input_name_;
  std::string output_name_;
  bool gives_probabilities_;
};

}  // namespace

std::unique_ptr<Predictor> make_onnx_predictor(const Model& model, const Device& device, const Window& tile) {
  if (!model.onnx) throw Error("This model was not read from ONNX.");
  try {
    return std::make_unique<OnnxPredictor>(*model.onnx, model.contract, device, tile);
  } catch (const Ort::Exception& failure) {
    throw InputError("ONNX Runtime cannot run {} on {} bands of {} x {} pixels on {}: {}", model.onnx->path,
                     model.contract.bands.size(), tile.width, tile.height, device.name(), failure.what());
  }
}

}  // namespace cropmap::inference
