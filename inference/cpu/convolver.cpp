#include "inference/cpu/convolver.h"

#include <omp.h>

namespace cropmap::inference::cpu {
namespace {

using Description = dnnl::memory::desc;
using Layout = dnnl::memory::format_tag;
constexpr auto kFloat = dnnl::memory::data_type::f32;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

/// oneDNN plans for, and runs on, as many OpenMP threads as the calling thread is allowed.
class SingleThreaded {
 public:
  SingleThreaded() { omp_set_num_threads(1); }
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;
  ~SingleThreaded() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

Description describe(Extent extent) {
  const auto side = [](std::size_t length) { return static_cast<dnnl::memory::dim>(length); };
  return {{1, side(extent.channels), side(extent.height), side(extent.width)}, kFloat, Layout::nhwc};
}

dnnl::primitive_attr attributes(bool adds_to_output, Activation activation) {
  dnnl::post_ops steps;
  if (adds_to_output) steps.append_sum();
  if (activation == Activation::relu) steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  if (activation == Activation::sigmoid) steps.append_eltwise(dnnl::algorithm::eltwise_logistic, 0, 0);
  if (activation == Activation::hardswish) steps.append_eltwise(dnnl::algorithm::eltwise_hardswish, 1.0F / 6, 0.5F);
  dnnl::primitive_attr result;
  result.set_post_ops(steps);
  // The library's own scratch memory would be shared by every thread that runs the primitive.
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return result;
}

}  // namespace

Extent Convolver::output_extent(const op::Convolution& shape, Extent input) {
  const int shrinkage = (shape.dilation * (shape.kernel - 1)) + 1 - (2 * shape.padding());
  const auto side = [&](std::size_t length) { return ((length - shrinkage) / shape.stride) + 1; };
  return {side(input.height), side(input.width), static_cast<std::size_t>(shape.outputs)};
}

Convolver::Convolver(const op::Convolution& shape, FoldedConvolution folded, std::span<const Extent> inputs)
    : bias_(std::move(folded.bias)) {
  const SingleThreaded single_threaded;
  const dnnl::stream stream(engine());
  const std::int64_t kernel = shape.kernel;
  const dnnl::memory::dims strides{folded.kernel.shape[1] * kernel * kernel, kernel * kernel, kernel, 1};
  const dnnl::memory::dims padding{shape.padding(), shape.padding()};
  float* slice = folded.kernel.values.data();
  for (const Extent& input : inputs) {
    const bool last = &input == &inputs.back();
    const dnnl::memory::dims sizes{shape.outputs, static_cast<std::int64_t>(input.channels), kernel, kernel};
    const Description bias = last ? Description({shape.outputs}, kFloat, Layout::x) : Description();
    const dnnl::convolution_forward::primitive_desc description(
        engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct, describe(input),
        {sizes, kFloat, Layout::any}, bias, describe(output_extent(shape, input)), {shape.stride, shape.stride},
        {shape.dilation - 1, shape.dilation - 1}, padding, padding,
        attributes(shape.residual || !parts_.empty(), last ? shape.activation : Activation::none));
    dnnl::memory plain({sizes, kFloat, strides}, engine(), slice);
    dnnl::memory packed(description.weights_desc(), engine());
    dnnl::reorder(plain, packed).execute(stream, plain, packed);
    parts_.push_back({description, dnnl::convolution_forward(description), packed, {bias, engine(), bias_.data()}});
    slice += input.channels * kernel * kernel;
  }
}

void Convolver::run(std::span<const float* const> inputs, float* out, std::vector<std::byte>& scratch) const {
  const SingleThreaded single_threaded;
  thread_local const dnnl::stream stream(engine());
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const auto& [description, primitive, weights, bias] = parts_[i];
    scratch.resize(std::max(scratch.size(), description.scratchpad_desc().get_size()));
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): oneDNN has no read-only memory
    auto* input = const_cast<float*>(inputs[i]);
    primitive.execute(stream, {{DNNL_ARG_SRC, {description.src_desc(), engine(), input}},
                               {DNNL_ARG_WEIGHTS, weights},
                               {DNNL_ARG_BIAS, bias},
                               {DNNL_ARG_DST, {description.dst_desc(), engine(), out}},
                               {DNNL_ARG_SCRATCHPAD, {description.scratchpad_desc(), engine(), scratch.data()}}});
  }
}

}  // namespace cropmap::inference::cpu
