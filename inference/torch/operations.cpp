#include "inference/torch/operations.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/one_hot.h>
#include <ATen/ops/silu.h>

namespace cropmap::inference {
namespace {

at::Tensor as_pixels(const at::Tensor& x) { return x.permute({0, 2, 3, 1}); }
at::Tensor as_map(const at::Tensor& pixels) { return pixels.permute({0, 3, 1, 2}); }

}  // namespace

/// A sum and a division: the gradient of mean() would be a full map, of a layout that slows all that follows.
at::Tensor mean_over(const at::Tensor& x, at::IntArrayRef dimensions) {
  // In half precision the sum would overflow.
  if (x.scalar_type() == at::kHalf) return x.mean(dimensions, true);
  const at::Tensor sum = x.sum(dimensions, true);
  return sum * (static_cast<double>(sum.numel()) / static_cast<double>(x.numel()));
}

at::Tensor applied(const op::Softmax& /*op*/, const at::Tensor& x) { return x.softmax(1); }

at::Tensor applied(const op::Spread& /*op*/, const at::Tensor& x) {
  constexpr std::int64_t kSide = op::Spread::kSide;
  return as_map(as_pixels(x)
                    .unflatten(3, {kSide, -1})
                    .transpose(2, 3)
                    .reshape({x.size(0), kSide * x.size(2), kSide * x.size(3), -1}));
}

at::Tensor applied(const op::MergePatches& op, const at::Tensor& x) {
  const std::int64_t half = op.side / 2;
  return as_map(as_pixels(x).reshape({x.size(0), half, 2, half, 2, -1}).permute({0, 1, 3, 4, 2, 5}).flatten(3));
}

at::Tensor applied(const op::MeanTimesMax& /*op*/, const at::Tensor& x) {
  const at::Tensor pixels = as_pixels(x);
  return as_map(mean_over(pixels, 3) * pixels.amax(3, true));
}

at::Tensor applied(const op::Reconstruct& /*op*/, const at::Tensor& x) {
  constexpr std::int64_t kGroups = op::Reconstruct::kGroups;
  const at::Tensor groups = as_pixels(x).unflatten(3, {kGroups, -1});
  const at::Tensor weak = groups * (groups < mean_over(mean_over(groups.detach(), {1, 2}), 4));
  return as_map((groups - weak + weak.roll(kGroups / 2, 3)).flatten(3));
}

at::Tensor applied(const op::Silu& /*op*/, const at::Tensor& x) { return at::silu(x); }

at::Tensor applied(const op::Splines& /*op*/, const at::Tensor& x) {
  const at::Tensor centres = at::arange(op::Splines::kCount, x.options()) + op::Splines::centre(0);
  const at::Tensor distance = (x.reshape({x.size(0), -1, 1}) / op::Splines::kSpacing - centres).abs();
  return (((2 - distance).relu().pow(3) - 4 * (1 - distance).relu().pow(3)) / 6).view({x.size(0), -1, 1, 1});
}

at::Tensor applied(const op::StripFactors& op, const at::Tensor& x) {
  const at::Tensor strip_of = at::arange(op.side, x.options().dtype(at::kLong)).mul(op.strips()).floor_divide(op.side);
  const at::Tensor members = at::one_hot(strip_of, op.strips()).to(at::kFloat);
  const auto along = [&](std::int64_t channel, std::int64_t across) {
    const at::Tensor scores = x.select(1, channel).mean(across, false, at::kFloat).mm(members / members.sum(0));
    const at::Tensor factors =
        op.suppresses ? 1 - op::StripFactors::kSuppression * (scores >= scores.amax(1, true)).to(at::kFloat)
                      : scores.softmax(1);
    return factors.index_select(1, strip_of).unsqueeze(across);
  };
  const at::Tensor factors = op.suppresses ? along(0, 2) * along(1, 1) : 1 + along(0, 2) + along(1, 1);
  return as_map(factors.to(x.scalar_type()).unsqueeze(3));
}

}  // namespace cropmap::inference
