#include "inference/torch/torch_inspector.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <omp.h>

#include <memory>

#include "inference/torch/torch_network.h"

namespace cropmap::inference {

Inspector make_inspector(const Model& model, const Device& device) {
  const auto network = std::make_shared<TorchNetwork>(model.graph(), model.weights, device);
  network->fold(model.weights, at::kFloat);
  return [network](const Block& photo, int index) {
    // The caller's workers have the cores. LibTorch sets a thread's team size on first use, so that comes first.
    const int threads = at::get_num_threads();
    omp_set_num_threads(1);
    const Graph& graph = network->graph();
    Insight insight;
    at::Tensor map;
    const auto watch = [&](int node, at::Tensor& value) {
      if (node == graph.last_map().node) map = value.requires_grad_();
      if (node == graph.features().node) insight.features = array_of(value).values;
    };
    const at::Tensor batch = batch_of({&photo, 1}, network->device()).contiguous(at::MemoryFormat::ChannelsLast);
    network->forward(batch, false, watch).flatten()[index].backward();
    const at::Tensor heat = (map.grad().mean({2, 3}, true) * map.detach()).sum(1).relu();
    insight.heat = Block({0, 0, static_cast<int>(map.size(3)), static_cast<int>(map.size(2))}, 1);
    insight.heat.values = array_of(heat / heat.max().clamp_min(1e-20)).values;
    omp_set_num_threads(threads);
    return insight;
  };
}

}  // namespace cropmap::inference
