#include "training/learner.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/cpu/Utils.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>

#include <ctime>

#include "core/progress.h"
#include "inference/torch/torch_network.h"
#include "training/thread_budget.h"

namespace cropmap::training {
namespace {

constexpr float kUnlabelled = -1;

/// `labels` has one channel of class indices, with kUnlabelled where a pixel does not count.
at::Tensor loss_of(const at::Tensor& scores, const at::Tensor& labels, const at::Tensor& class_weights) {
  constexpr std::array<std::int64_t, 3> kAllButClass{0, 2, 3};
  const at::Tensor log_probabilities = scores.to(at::kFloat).contiguous().log_softmax(1);
  const at::Tensor truth =
      (labels == at::arange(scores.size(1), labels.options()).view({1, -1, 1, 1})).to(at::kFloat).contiguous();
  const at::Tensor true_counts = truth.sum(kAllButClass);
  const at::Tensor cross_entropy = -(log_probabilities * truth).sum(kAllButClass).dot(class_weights) /
                                   true_counts.dot(class_weights).clamp_min(1e-6);
  const at::Tensor probabilities = log_probabilities.exp() * (labels != kUnlabelled).to(at::kFloat);
  const at::Tensor dice =
      (2 * (probabilities * truth).sum(kAllButClass) + 1) / (probabilities.sum(kAllButClass) + true_counts + 1);
  return 0.7 * cross_entropy + 0.3 * (1 - dice.mean());
}

/// Parameters that share a weight decay, with Adam's state for them.
struct Group {
  double weight_decay = 0;
  std::vector<at::Tensor> parameters{};
  std::vector<at::Tensor> means{};
  std::vector<at::Tensor> squares{};

  void add(const at::Tensor& parameter) {
    parameters.push_back(parameter.requires_grad_());
    means.push_back(at::zeros_like(parameter));
    squares.push_back(at::zeros_like(parameter));
  }

  void update(double learning_rate, const at::Tensor& step_number) const {
    if (parameters.empty()) return;
    std::vector<at::Tensor> gradients;
    gradients.reserve(parameters.size());
    for (const at::Tensor& parameter : parameters) gradients.push_back(std::exchange(parameter.mutable_grad(), {}));
    at::_fused_adamw_(parameters, gradients, means, squares, {}, std::vector(parameters.size(), step_number),
                      learning_rate, 0.9, 0.999, weight_decay, 1e-8, false, false);
  }
};

}  // namespace

struct Learner::State {
  inference::TorchNetwork network;
  at::Tensor class_weights;
  at::Tensor step_number;
  at::ScalarType precision;
  ThreadBudget budget;
  Group kernels;
  /// Biases and norms, which do not decay.
  Group vectors{};
};

Learner::Learner(const inference::Graph& graph, const inference::Weights& weights, const Options& options) {
  at::set_num_threads(options.threads);
  // Adam's averages for idle channels decay into subnormal numbers, on which some processors crawl.
  at::parallel_for(0, options.threads, 1, [](std::int64_t, std::int64_t) { at::Context::setFlushDenormal(true); });
  const auto on_device = at::TensorOptions(at::Device(options.device.name())).dtype(at::kFloat);
  const bool half = options.allow_half_precision && !options.device.cuda_index && at::cpu::is_avx512_bf16_supported();
  state_ = std::make_unique<State>(inference::TorchNetwork(graph, weights, options.device),
                                   at::tensor(options.class_weights, on_device), at::zeros({}, on_device),
                                   half ? at::kBFloat16 : at::kFloat, ThreadBudget(options.threads),
                                   Group{options.weight_decay});
  for (const inference::Parameter& parameter : graph.parameters()) {
    Group& group = parameter.shape.size() > 1 ? state_->kernels : state_->vectors;
    if (parameter.learnt) group.add(state_->network.parameter(parameter.name));
  }
}

Learner::~Learner() = default;

double Learner::step(int count, const std::function<Chip(int)>& draw, double learning_rate) {
  const Stopwatch clock;
  const std::clock_t processor_start = std::clock();
  if (at::get_num_threads() != state_->budget.threads()) at::set_num_threads(state_->budget.threads());
  std::vector<Block> images(count);
  std::vector<Block> labels(count);
  at::parallel_for(0, count, 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto index = static_cast<int>(begin); index < end; ++index) {
      Chip chip = draw(index);
      std::ranges::transform(chip.labels.values, chip.labels.valid, chip.labels.values.begin(),
                             [](float label, std::uint8_t valid) { return valid != 0 ? label : kUnlabelled; });
      images[index] = std::move(chip.image);
      labels[index] = std::move(chip.labels);
    }
  });
  const inference::TorchNetwork& network = state_->network;
  const at::Tensor loss = loss_of(network.forward(network.batch_of(images).to(state_->precision), true),
                                  network.batch_of(labels), state_->class_weights);
  loss.backward();

  const c10::NoGradGuard no_gradients;
  state_->step_number.add_(1);
  state_->kernels.update(learning_rate, state_->step_number);
  state_->vectors.update(learning_rate, state_->step_number);
  // On a GPU the threads mostly wait, and rightly so.
  if (loss.is_cpu())
    state_->budget.record_step(clock.seconds(), static_cast<double>(std::clock() - processor_start) / CLOCKS_PER_SEC);
  return loss.item<double>();
}

inference::Weights Learner::weights() const { return state_->network.weights(); }

bool Learner::half_precision() const { return state_->precision != at::kFloat; }

}  // namespace cropmap::training
