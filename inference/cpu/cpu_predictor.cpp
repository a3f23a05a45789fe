#include "inference/cpu/cpu_predictor.h"

#include <hwy/aligned_allocator.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "inference/batch.h"
#include "inference/cpu/passes.h"
#include "inference/cpu/rounding.h"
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
    }
  }

  std::vector<std::size_t> buffer_of;
  std::vector<std::size_t> sizes;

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

/// Alone, a small patch would spend its time fetching the weights.
std::size_t tiles_at_once(Task task, const Window& tile) {
  constexpr std::size_t kEnoughPixels = 1U << 16U;
  return task == Task::patches ? std::clamp<std::size_t>(kEnoughPixels / tile.area(), 1, 48) : 1;
}

std::vector<cpu::Step> plan_steps(const Graph& graph, const Model& model, const Window& tile, Arithmetic arithmetic) {
  const Extent input{static_cast<std::size_t>(tile.height), static_cast<std::size_t>(tile.width),
                     model.contract.bands.size(), tiles_at_once(model.contract.task, tile)};
  std::vector<cpu::Step> steps;
  for (const Node& node : graph.nodes()) {
    std::vector<Extent> reads;
    for (const Value value : node.reads()) reads.push_back(steps[value.node].extent);
    steps.push_back(cpu::make_step(node, reads.empty() ? std::vector{input} : reads, &node != &graph.nodes().back(),
                                   model, arithmetic));
  }
  return steps;
}

class CpuPredictor final : public Predictor {
 public:
  CpuPredictor(const Model& model, const Window& tile, Arithmetic arithmetic, InputWatcher watcher)
      : graph_(model.graph()),
        steps_(plan_steps(graph_, model, tile, arithmetic)),
        plan_(graph_, steps_),
        kernels_(steps_.size()),
        task_(model.contract.task),
        rounds_(arithmetic == Arithmetic::rounded_to_fp16),
        watcher_(std::move(watcher)) {
    tbb::parallel_for(
        std::size_t{0}, steps_.size(),
        [&](std::size_t index) { kernels_[index] = std::exchange(steps_[index].compile, {})(); },
        tbb::simple_partitioner());
  }

  int class_count() const override { return graph_.nodes().back().channels; }

  int batch_size() const override { return static_cast<int>(steps_.front().extent.count); }

  std::vector<Block> predict(std::span<const Block> tiles) const override {
    std::vector<Block> results;
    for (std::size_t first = 0; first < tiles.size(); first += batch_size())
      predict_batch(tiles.subspan(first, std::min<std::size_t>(batch_size(), tiles.size() - first)), results);
    return results;
  }

 private:
  struct Workspace {
    std::vector<hwy::AlignedVector<float>> buffers;
    cpu::Workbench workbench;
  };

  void show_inputs(const Node& node, const std::vector<const float*>& inputs) const {
    const auto* convolution = std::get_if<op::Convolution>(&node.operation);
    for (std::size_t i = 0, channel = 0; convolution != nullptr && i < node.inputs.size(); ++i) {
      watcher_(*convolution, channel, inputs[i], steps_[node.inputs[i].node].extent);
      channel += node.inputs[i].channels;
    }
  }

  void predict_batch(std::span<const Block> tiles, std::vector<Block>& results) const {
    const Extent input = steps_.front().extent.single();
    if (tiles[0].values.size() != input.size() || std::cmp_not_equal(tiles[0].window.width, input.width)) {
      throw Error("This runner was made for tiles of {} x {} x {}.", input.width, input.height, input.channels);
    }
    Workspace& workspace = workspaces_.local();
    if (workspace.buffers.empty()) {
      for (const std::size_t size : plan_.sizes) workspace.buffers.emplace_back(size);
    }
    const auto output_of = [&](std::size_t node) { return workspace.buffers[plan_.buffer_of[node]].data(); };

    // A short batch is filled up with repeats, so that a watcher sees only real values.
    for (std::size_t i = 0; std::cmp_less(i, batch_size()); ++i)
      cpu::interleave(tiles[i % tiles.size()].values.data(), input, output_of(0) + (i * input.size()));
    std::vector<const float*> inputs;
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      const Node& node = graph_.nodes()[index];
      inputs.clear();
      for (const Value value : node.reads()) inputs.push_back(output_of(value.node));
      if (watcher_) show_inputs(node, inputs);
      kernels_[index]({inputs, output_of(index), workspace.workbench});
      if (rounds_) cpu::round_to_half({output_of(index), steps_[index].extent.size()});
    }
    const Extent output = steps_.back().extent.single();
    for (const float* scores = output_of(kernels_.size() - 1); const Block& tile : tiles) {
      Block& result = results.emplace_back(answer_block(tile, class_count(), task_));
      cpu::separate(scores, output, result.bands, result.values.data());
      cpu::softmax_of_planes(result.values.data(),
                             {output.height, output.width, static_cast<std::size_t>(result.bands)});
      result.clear_invalid();
      scores += output.size();
    }
  }

  Graph graph_;
  std::vector<cpu::Step> steps_;
  BufferPlan plan_;
  std::vector<cpu::Kernel> kernels_;
  Task task_;
  bool rounds_;
  InputWatcher watcher_;
  mutable tbb::enumerable_thread_specific<Workspace> workspaces_;
};

}  // namespace

Arithmetic fastest_int8() { return cpu::has_byte_products() ? Arithmetic::int8 : Arithmetic::int8_or_winograd; }

std::unique_ptr<Predictor> make_cpu_predictor(const Model& model, const Window& tile, Arithmetic arithmetic,
                                              InputWatcher watcher) {
  return std::make_unique<CpuPredictor>(model, tile, arithmetic, std::move(watcher));
}

}  // namespace cropmap::inference
