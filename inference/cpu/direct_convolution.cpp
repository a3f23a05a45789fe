#include "inference/cpu/direct_convolution.h"

#include <omp.h>

#include <algorithm>

namespace cropmap::inference::cpu {
namespace {

using Description = dnnl::memory::desc;
using Layout = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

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

Description describe(Extent extent, Type type) {
  const auto side = [](std::size_t length) { return static_cast<dnnl::memory::dim>(length); };
  return {{side(extent.count), side(extent.channels), side(extent.height), side(extent.width)}, type, Layout::nhwc};
}

dnnl::memory memory_of(const std::vector<float>& values) {
  if (values.empty()) return {Description(), engine()};
  const dnnl::memory memory({{std::ssize(values)}, Type::f32, Layout::x}, engine());
  std::ranges::copy(values, static_cast<float*>(memory.get_data_handle()));
  return memory;
}

dnnl::primitive_attr attributes(const op::Convolution& shape, bool scaled) {
  dnnl::post_ops steps;
  if (shape.residual) steps.append_sum();
  if (shape.activation == Activation::relu) steps.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  if (shape.activation == Activation::sigmoid) steps.append_eltwise(dnnl::algorithm::eltwise_logistic, 0, 0);
  if (shape.activation == Activation::hardswish)
    steps.append_eltwise(dnnl::algorithm::eltwise_hardswish, 1.0F / 6, 0.5F);
  if (shape.activation == Activation::relu6) steps.append_eltwise(dnnl::algorithm::eltwise_clip, 0, 6);
  if (shape.activation == Activation::gelu) steps.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
  dnnl::primitive_attr result;
  result.set_post_ops(steps);
  if (scaled) result.set_scales_mask(DNNL_ARG_WEIGHTS, 1);
  // The library's own scratch memory would be shared by every thread that runs the primitive.
  result.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return result;
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): oneDNN has no read-only memory
dnnl::memory view(const Description& layout, const void* data) { return {layout, engine(), const_cast<void*>(data)}; }

}  // namespace

Extent output_extent(const op::Convolution& shape, Extent input) {
  return {shape.output_length(input.height), shape.output_length(input.width), static_cast<std::size_t>(shape.outputs),
          input.count};
}

bool has_byte_products() {
  // Each instruction set's number holds the bits of those that it includes.
  const auto includes = [own = static_cast<unsigned>(dnnl::get_effective_cpu_isa())](dnnl::cpu_isa set) {
    return (own & static_cast<unsigned>(set)) == static_cast<unsigned>(set);
  };
  return includes(dnnl::cpu_isa::avx2_vnni) || includes(dnnl::cpu_isa::avx512_core_vnni);
}

DirectConvolution::DirectConvolution(const op::Convolution& shape, Extent input, Filters filters) {
  const SingleThreaded single_threaded;
  // oneDNN blocks its work within a map, and a patch may have shrunk to one pixel.
  if (input.count > 1 && shape.kernel == 1 && shape.stride == 1) input = {1, input.pixels(), input.channels};
  const bool bytes = !filters.scales.empty();
  const Type weight_type = bytes ? Type::s8 : Type::f32;
  dnnl::memory::dims sizes{filters.groups, shape.outputs / filters.groups,
                           static_cast<std::int64_t>(input.channels) / filters.groups, shape.kernel, shape.kernel};
  dnnl::memory::dims strides(filters.strides.begin(), filters.strides.end());
  if (filters.groups == 1) {
    sizes.erase(sizes.begin());
    strides.erase(strides.begin());
  }
  const dnnl::memory::dims padding{shape.padding(), shape.padding()};
  const dnnl::memory bias = memory_of(filters.bias);
  description_ = {engine(),
                  dnnl::prop_kind::forward_inference,
                  dnnl::algorithm::convolution_direct,
                  describe(input, bytes ? Type::u8 : Type::f32),
                  {sizes, weight_type, Layout::any},
                  bias.get_desc(),
                  describe(output_extent(shape, input), Type::f32),
                  {shape.stride, shape.stride},
                  {shape.dilation - 1, shape.dilation - 1},
                  padding,
                  padding,
                  attributes(shape, bytes)};
  primitive_ = dnnl::convolution_forward(description_);
  dnnl::memory plain = view({sizes, weight_type, strides}, filters.values);
  dnnl::memory packed(description_.weights_desc(), engine());
  dnnl::reorder(plain, packed).execute(dnnl::stream(engine()), plain, packed);
  constants_ = {{DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_BIAS, bias}};
  if (bytes) constants_[DNNL_ARG_ATTR_SCALES + DNNL_ARG_WEIGHTS] = memory_of(filters.scales);
}

void DirectConvolution::run(const void* input, float* out, Scratch& scratch) const {
  const SingleThreaded single_threaded;
  thread_local const dnnl::stream stream(engine());
  const Description scratchpad = description_.scratchpad_desc();
  scratch.resize(std::max(scratch.size(), scratchpad.get_size()));
  std::unordered_map<int, dnnl::memory> arguments = constants_;
  arguments[DNNL_ARG_SRC] = view(description_.src_desc(), input);
  arguments[DNNL_ARG_DST] = view(description_.dst_desc(), out);
  arguments[DNNL_ARG_SCRATCHPAD] = view(scratchpad, scratch.data());
  primitive_.execute(stream, arguments);
}

}  // namespace cropmap::inference::cpu
