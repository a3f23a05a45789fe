#include "inference/cpu/cpu_predictor.h"

#include <hwy/aligned_allocator.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "inference/cpu/steps.h"

namespace cropmap::inference {
namespace {

using cpu::Extent;

/// Which buffer holds each node's output. A buffer is reused as soon as its contents have been read for the last
/// time, the most recently freed first, so that a worker keeps writing to memory that is still in its cache.
class BufferPlan {
 public:
  BufferPlan(const Graph& graph, const std::vector<cpu::Step>& steps) {
    const std::vector<int> last_readers = graph.last_readers();
    for (int index = 0; std::cmp_less(index, steps.size()); ++index) {
      const cpu::Step& step = steps[index];
      std::vector<int> reads;
      for (const Value value : graph.nodes()[index].reads()) reads.push_back(value.node);
      const int overwritable = step.in_place ? reads[*step.in_place] : -1;
      const bool in_place =
          overwritable >= 0 && last_readers[overwritable] == index && std::ranges::count(reads, overwritable) == 1;
      buffer_of.push_back(in_place ? buffer_of[overwritable] : take(step.extent.size()));
      for (const int read : reads) {
        const std::size_t buffer = buffer_of[read];
        if (last_readers[read] == index && buffer != buffer_of.back() && std::ranges::count(free_, buffer) == 0) {
          free_.insert(free_.begin(), buffer);
        }
      }
      temporary_size = std::max(temporary_size, step.temporary_size);
    }
  }

  std::vector<std::size_t> buffer_of;
  std::vector<std::size_t> sizes;
  std::size_t temporary_size = 1;

 private:
  std::size_t take(std::size_t size) {
    const auto fit = std::ranges::find_if(
        free_, [&](std::size_t buffer) { return sizes[buffer] >= size && sizes[buffer] <= 8 * size; });
    if (fit == free_.end()) {
      sizes.push_back(size);
      return sizes.size() - 1;
    }
    const std::size_t buffer = *fit;
    free_.erase(fit);
    return buffer;
  }

  std::vector<std::size_t> free_;
};

std::vector<cpu::Step> plan_steps(const Graph& graph, const Weights& weights, Extent input) {
  std::vector<cpu::Step> steps;
  for (const Node& node : graph.nodes()) {
    std::vector<Extent> reads;
    for (const Value value : node.reads()) reads.push_back(steps[value.node].extent);
    steps.push_back(cpu::make_step(node, reads.empty() ? std::vector{input} : reads, weights));
  }
  return steps;
}

class CpuPredictor final : public Predictor {
 public:
  CpuPredictor(const Graph& graph, const std::vector<cpu::Step>& steps)
      : input_(steps.front().extent),
        classes_(steps.back().extent.channels),
        plan_(graph, steps),
        kernels_(steps.size()) {
    tbb::parallel_for(std::size_t{0}, steps.size(),
                      [&](std::size_t index) { kernels_[index] = steps[index].compile(); });
    for (const Node& node : graph.nodes()) reads_.push_back(node.reads());
  }

  int class_count() const override { return static_cast<int>(classes_); }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (const Block& tile : tiles) results.push_back(predict_tile(tile));
    return results;
  }

 private:
  struct Workspace {
    std::vector<hwy::AlignedVector<float>> buffers;
    hwy::AlignedVector<float> temporary;
    std::vector<std::byte> scratch;
  };

  Block predict_tile(const Block& tile) const {
    if (tile.values.size() != input_.size() || std::cmp_not_equal(tile.window.width, input_.width)) {
      throw Error("This runner was made for tiles of {} x {} x {}.", input_.width, input_.height, input_.channels);
    }
    Workspace& workspace = workspaces_.local();
    if (workspace.buffers.empty()) {
      for (const std::size_t size : plan_.sizes) workspace.buffers.emplace_back(size);
      workspace.temporary.resize(plan_.temporary_size);
    }
    const auto output_of = [&](std::size_t node) { return workspace.buffers[plan_.buffer_of[node]].data(); };

    cpu::interleave(tile.values.data(), input_, output_of(0));
    std::vector<const float*> inputs;
    for (std::size_t node = 1; node < kernels_.size(); ++node) {
      inputs.clear();
      for (const Value value : reads_[node]) inputs.push_back(output_of(value.node));
      kernels_[node]({inputs, output_of(node), workspace.temporary.data(), workspace.scratch});
    }
    Block result(tile.window, class_count());
    cpu::softmax_to_planes(output_of(kernels_.size() - 1), {input_.height, input_.width, classes_},
                           result.values.data());
    result.valid = tile.valid;
    result.clear_invalid();
    return result;
  }

  Extent input_;
  std::size_t classes_;
  BufferPlan plan_;
  std::vector<cpu::Kernel> kernels_;
  std::vector<std::vector<Value>> reads_;
  mutable tbb::enumerable_thread_specific<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Predictor> make_cpu_predictor(const Model& model, int tile_width, int tile_height) {
  const Graph graph = model.graph();
  const Extent input{static_cast<std::size_t>(tile_height), static_cast<std::size_t>(tile_width),
                     model.contract.bands.size()};
  return std::make_unique<CpuPredictor>(graph, plan_steps(graph, model.weights, input));
}

}  // namespace cropmap::inference
