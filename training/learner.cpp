#include "training/learner.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <malloc.h>

#include <ctime>

#include "core/progress.h"
#include "inference/networks/backbones/backbone.h"
#include "inference/torch/torch_network.h"
#include "training/thread_budget.h"

namespace cropmap::training {
namespace {

/// A plane for each class, with the share of each pixel that belongs to it; all zero where a pixel does not count.
Block truth_of(Block labels, int classes) {
  if (labels.bands == classes) return labels;
  Block truth(labels.window, classes);
  for (std::size_t i = 0; i < labels.valid.size(); ++i)
    truth.plane(static_cast<int>(labels.values[i]))[i] = labels.valid[i];
  return truth;
}

/// `weights` has a row for each chip and a column for each class.
at::Tensor loss_of(const at::Tensor& scores, const at::Tensor& truth, const at::Tensor& weights, double dice_share) {
  constexpr std::array<std::int64_t, 2> kPixels{2, 3};
  constexpr std::array<std::int64_t, 3> kAllButClass{0, 2, 3};
  const at::Tensor log_probabilities = scores.to(at::kFloat).contiguous().log_softmax(1);
  const at::Tensor true_counts = truth.sum(kPixels);
  const at::Tensor cross_entropy =
      -((log_probabilities * truth).sum(kPixels) * weights).sum() / (true_counts * weights).sum().clamp_min(1e-6);
  const at::Tensor probabilities = log_probabilities.exp() * truth.sum(1, true);
  const at::Tensor dice =
      (2 * (probabilities * truth).sum(kAllButClass) + 1) / (probabilities.sum(kAllButClass) + true_counts.sum(0) + 1);
  return (1 - dice_share) * cross_entropy + dice_share * (1 - dice.mean());
}

bool gains_from_bfloat16(const inference::Device& device) {
  if (device.cuda_index) return at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
#ifdef __x86_64__
  // Without AMX, Intel's processors have the instructions but train more slowly with them than in float32.
  return __builtin_cpu_supports("avx512bf16") && (__builtin_cpu_is("amd") || __builtin_cpu_supports("amx-bf16"));
#else
  return false;
#endif
}

constexpr const char* kMeanPrefix = "adam.mean.";
constexpr const char* kSquarePrefix = "adam.square.";
constexpr const char* kStepName = "adam.step";

/// Parameters that share a weight decay and a rate, with the optimiser's state for them.
struct Group {
  double weight_decay = 0;
  double rate_share = 1;
  std::vector<std::string> names{};
  std::vector<at::Tensor> parameters{};
  std::vector<at::Tensor> means{};
  std::vector<at::Tensor> squares{};

  void add(const std::string& name, const at::Tensor& parameter, const inference::Weights& state) {
    const auto remembered = [&](const std::string& prefix) {
      const at::Tensor average = at::zeros_like(parameter);
      const auto found = state.find(prefix + name);
      return found == state.end() ? average : average.copy_(inference::tensor_of(found->second, at::kCPU));
    };
    names.push_back(name);
    parameters.push_back(parameter.requires_grad_());
    means.push_back(remembered(kMeanPrefix));
    squares.push_back(remembered(kSquarePrefix));
  }

  void save(inference::Weights& state) const {
    for (std::size_t i = 0; i < names.size(); ++i) {
      state[kMeanPrefix + names[i]] = inference::array_of(means[i]);
      state[kSquarePrefix + names[i]] = inference::array_of(squares[i]);
    }
  }

  void update(double learning_rate, const at::Tensor& step_number, bool plain_descent) const {
    std::vector<at::Tensor> gradients;
    gradients.reserve(parameters.size());
    for (const at::Tensor& parameter : parameters) gradients.push_back(std::exchange(parameter.mutable_grad(), {}));
    if (plain_descent) {
      at::_fused_sgd_(parameters, gradients, means, weight_decay, 0.9, rate_share * learning_rate, 0, false, false,
                      false);
    } else {
      at::_fused_adamw_(parameters, gradients, means, squares, {}, std::vector(parameters.size(), step_number),
                        rate_share * learning_rate, 0.9, 0.999, weight_decay, 1e-8, false, false);
    }
  }
};

class TorchLearner final : public Learner {
 public:
  TorchLearner(const inference::Graph& graph, const inference::Weights& weights, const Options& options)
      : network_(graph, weights, options.device),
        options_(options),
        step_number_(at::zeros({}, at::TensorOptions(network_.device()))),
        precision_(options.allow_half_precision && gains_from_bfloat16(options.device) ? at::kBFloat16 : at::kFloat),
        budget_(options.threads) {
    for (const inference::Parameter& parameter : graph.parameters()) {
      if (!parameter.learnt) continue;
      // Biases and norms do not decay.
      const double decay = parameter.shape.size() > 1 ? options.weight_decay : 0;
      const double rate_share = parameter.name.starts_with(inference::kBackbonePrefix) ? options.backbone_rate : 1;
      groups_.try_emplace({decay, rate_share}, Group{decay, rate_share})
          .first->second.add(parameter.name, network_.parameter(parameter.name), weights);
    }
    if (weights.contains(kStepName)) step_number_.fill_(weights.at(kStepName).values.at(0));
  }

  double step(int count, const std::function<Chip(int)>& draw, double learning_rate) override {
    const Stopwatch clock;
    const std::clock_t processor_start = std::clock();
    if (at::get_num_threads() != budget_.threads()) at::set_num_threads(budget_.threads());
    const auto classes = static_cast<int>(options_.class_weights.size());
    std::vector<Block> images(count);
    std::vector<Block> truths(count);
    // A teacher's probabilities have had its own class weights already.
    std::vector<float> weights(options_.class_weights.size() * count, 1);
    at::parallel_for(0, count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        Chip chip = draw(static_cast<int>(index));
        if (chip.labels.bands == 1) std::ranges::copy(options_.class_weights, weights.begin() + (index * classes));
        images[index] = std::move(chip.image);
        truths[index] = truth_of(std::move(chip.labels), classes);
      }
    });
    const at::Device& device = network_.device();
    const at::Tensor batch = inference::batch_of(images, device).contiguous(at::MemoryFormat::ChannelsLast);
    const at::Tensor truth = inference::batch_of(truths, device);
    const at::Tensor chip_weights = at::tensor(weights).view({count, classes}).to(device);
    if (std::exchange(options_.is_fresh, false)) network_.prime(batch.to(precision_));
    at::Tensor loss = loss_of(network_.forward(batch.to(precision_), true), truth, chip_weights, options_.dice_share);
    for (const inference::Parameter& parameter : network_.graph().parameters()) {
      if (parameter.sparsity > 0) loss = loss + parameter.sparsity * network_.parameter(parameter.name).abs().sum();
    }
    loss.backward();

    const c10::NoGradGuard no_gradients;
    step_number_.add_(1);
    for (const auto& [key, group] : groups_) group.update(learning_rate, step_number_, options_.plain_descent);
    // On a GPU the threads mostly wait, and rightly so.
    if (loss.is_cpu() && !options_.repeatable)
      budget_.record_step(clock.seconds(), static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC);
    return loss.item<double>();
  }

  inference::Weights weights() const override { return network_.weights(); }
  inference::Weights state() const override {
    inference::Weights all = weights();
    for (const auto& [key, group] : groups_) group.save(all);
    all[kStepName] = inference::array_of(step_number_);
    return all;
  }
  bool half_precision() const override { return precision_ != at::kFloat; }

 private:
  inference::TorchNetwork network_;
  Options options_;
  at::Tensor step_number_;
  at::ScalarType precision_;
  ThreadBudget budget_;
  std::map<std::pair<double, double>, Group> groups_;
};

std::unique_ptr<Learner> make(const inference::Graph& graph, const inference::Weights& weights,
                              const Learner::Options& options) {
  at::set_num_threads(options.threads);
  // Or each map of over 32 MB would be returned to the kernel, and faulted in anew at the next step.
  mallopt(M_MMAP_MAX, 0);  // NOLINT(concurrency-mt-unsafe): it takes the allocator's lock
  // Adam's averages for idle channels decay into subnormal numbers, on which some processors crawl.
  at::parallel_for(0, options.threads, 1, [](std::int64_t, std::int64_t) { at::Context::setFlushDenormal(true); });
  return std::make_unique<TorchLearner>(graph, weights, options);
}

}  // namespace

extern "C" const LearnerModule cropmap_learner{make};

}  // namespace cropmap::training
