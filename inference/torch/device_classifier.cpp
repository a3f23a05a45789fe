#include "inference/torch/device_classifier.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <deque>

#include "tiling/blender.h"
#include "tiling/decision.h"

namespace cropmap::inference {
namespace {

/// Room for a batch in the host's pinned memory, and the same on the device.
struct Mirrored {
  Mirrored(at::IntArrayRef shape, at::ScalarType type, const at::Device& place)
      : host(at::zeros(shape, at::TensorOptions(type).pinned_memory(place.is_cuda()))),
        device(at::empty(shape, at::TensorOptions(type).device(place))) {}

  template <typename T>
  T* of_tile(std::int64_t index) const {
    return host.data_ptr<T>() + (index * host.stride(0));
  }

  at::Tensor host;
  at::Tensor device;
};

struct Batch {
  struct Entry {
    tiling::Tile tile;
    /// In the tensors; no value for a tile that is left unobserved.
    std::optional<std::int64_t> place;
  };

  Batch(std::int64_t size, std::int64_t bands, const Window& tile, const at::Device& device)
      : values({size, bands, tile.height, tile.width}, at::kFloat, device),
        valid({size, 1, tile.height, tile.width}, at::kByte, device),
        across({size, 1, 1, tile.width}, at::kFloat, device),
        down({size, 1, tile.height, 1}, at::kFloat, device),
        decided({size, 2, tile.height, tile.width}, at::kByte, device),
        uploaded(device.type()),
        downloaded(device.type()) {}

  std::vector<Entry> entries;
  std::int64_t filled = 0;
  Mirrored values;
  Mirrored valid;
  /// The blending weights.
  Mirrored across;
  Mirrored down;
  /// Classes and confidence, each tile's finished window from the upper left corner.
  Mirrored decided;
  c10::Event uploaded;
  c10::Event downloaded;
  std::future<void> queued;
};

/// The part of a tensor's last two dimensions that starts at (x, y) and has the size of `size`.
at::Tensor part(const at::Tensor& planes, int x, int y, const Window& size) {
  return planes.narrow(-2, y, size.height).narrow(-1, x, size.width);
}

class DeviceClassifier final : public tiling::TileClassifier {
 public:
  DeviceClassifier(const Model& model, const Device& device, Precision precision, const tiling::TileLayout& layout)
      : layout_(layout),
        tile_(layout[0].input),
        runner_(model, device, precision),
        batch_size_(std::min(runner_.batch_size(tile_), static_cast<std::int64_t>(layout.count()))) {
    // One is being filled, one is being copied, and one is being computed.
    for (int i = 0; i < 3; ++i)
      batches_.emplace_back(batch_size_, std::ssize(model.contract.bands), tile_, runner_.device());
    runner_.submit([&] { prepare_device(model.contract); }).get();
  }
  DeviceClassifier(const DeviceClassifier&) = delete;
  DeviceClassifier& operator=(const DeviceClassifier&) = delete;

  ~DeviceClassifier() override {
    for (const Batch& batch : batches_) {
      if (batch.queued.valid()) batch.queued.wait();
    }
  }

  void add(const Block& input, const tiling::ConsumeClasses& consume) override {
    Batch& batch = batches_[current_];
    const tiling::Tile tile = layout_[added_++];
    batch.entries.push_back({tile, std::nullopt});
    if (input.bands > 0) batch.entries.back().place = stage(tile, input, batch);
    const bool last = added_ == layout_.count();
    if (batch.filled < batch_size_ && !last) return;

    batch.queued = runner_.submit([this, &batch] { enqueue(batch); });
    for (std::size_t turn = 0; turn < (last ? batches_.size() : 1); ++turn) {
      current_ = (current_ + 1) % batches_.size();
      deliver(batches_[current_], consume);
    }
  }

 private:
  void prepare_device(const Contract& contract) {
    std::vector<float> means;
    std::vector<float> factors;
    for (const BandStatistics& band : contract.statistics) {
      means.push_back(static_cast<float>(band.mean));
      factors.push_back(static_cast<float>(1 / band.deviation));
    }
    std::vector<std::uint8_t> values;
    for (const MapClass& entry : contract.legend) values.push_back(entry.value);
    const at::Device& device = runner_.device();
    means_ = at::tensor(means).view({-1, 1, 1}).to(device);
    factors_ = at::tensor(factors).view({-1, 1, 1}).to(device);
    class_values_ = at::tensor(values).to(device);
    strip_ = at::zeros({runner_.class_count(), tile_.height, layout_.width()}, means_.options());
    if (device.is_cuda()) upload_stream_ = c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device);
  }

  std::int64_t stage(const tiling::Tile& tile, const Block& input, Batch& batch) const {
    const std::int64_t place = batch.filled++;
    std::ranges::copy(input.values, batch.values.of_tile<float>(place));
    std::ranges::copy(input.valid, batch.valid.of_tile<std::uint8_t>(place));
    const auto [across, down] = tiling::fade_of(tile, layout_.overlap());
    std::ranges::copy(across, batch.across.of_tile<float>(place) + (tile.used.x - tile.input.x));
    std::ranges::copy(down, batch.down.of_tile<float>(place) + (tile.used.y - tile.input.y));
    return place;
  }

  /// Hands the device all of a batch's work, and waits for none of it.
  void enqueue(Batch& batch) {
    {
      const c10::OptionalStreamGuard beside_the_computing(upload_stream_);
      for (const Mirrored* buffer : {&batch.values, &batch.valid, &batch.across, &batch.down}) {
        buffer->device.copy_(buffer->host, true);
      }
    }
    const c10::Stream stream = c10::impl::VirtualGuardImpl(runner_.device().type()).getStream(runner_.device());
    if (upload_stream_) {
      batch.uploaded.record(*upload_stream_);
      batch.uploaded.block(stream);
    }
    const auto filled = [&](const Mirrored& buffer) { return buffer.device.narrow(0, 0, batch.filled); };
    at::Tensor weighted;
    if (batch.filled > 0) {
      weighted = runner_.probabilities((filled(batch.values) - means_).mul_(factors_).mul_(filled(batch.valid)));
      weighted.mul_(filled(batch.across) * filled(batch.down));
    }
    const at::Tensor finished = blend(batch, weighted);
    if (batch.filled > 0) {
      const auto [best, winner] = finished.max(1);
      filled(batch.decided).select(1, 0).copy_(class_values_.take(winner));
      filled(batch.decided).select(1, 1).copy_(best.mul(100).add_(0.5).nan_to_num_(kNoClass, kNoClass));
      batch.decided.host.copy_(batch.decided.device, true);
    }
    if (upload_stream_) batch.downloaded.record(stream);
  }

  /// Adds each tile to the strip that its row of tiles covers, and takes its finished window from there.
  at::Tensor blend(const Batch& batch, const at::Tensor& weighted) {
    const at::Tensor finished = weighted.defined() ? at::zeros_like(weighted) : at::Tensor();
    for (const auto& [tile, place] : batch.entries) {
      const auto& [input, used, done] = tile;
      if (place) {
        part(strip_, used.x, 0, used).add_(part(weighted[*place], used.x - input.x, used.y - input.y, used));
        part(finished[*place], 0, 0, done).copy_(part(strip_, done.x, 0, done));
      }
      if (done.right() < layout_.width()) continue;
      const at::Tensor shared_with_next = strip_.narrow(1, done.height, used.height - done.height).clone();
      strip_.zero_().narrow(1, 0, shared_with_next.size(1)).copy_(shared_with_next);
    }
    return finished;
  }

  ClassBlock decided_window(const Batch& batch, const tiling::Tile& tile, std::int64_t place) const {
    const Window& done = tile.finished;
    ClassBlock block = tiling::unobserved(done);
    const Window stored{done.x, done.y, tile_.width, tile_.height};
    const std::uint8_t* decided = batch.decided.of_tile<std::uint8_t>(place);
    copy_overlap(decided, stored, block.classes.data(), done);
    copy_overlap(decided + stored.area(), stored, block.confidence.data(), done);
    std::vector<std::uint8_t> mask(done.area());
    copy_overlap(batch.valid.of_tile<std::uint8_t>(place), tile.input, mask.data(), done);

    // Bytes may alias anything, so the loop vectorises only on pointers held in locals.
    std::uint8_t* classes = block.classes.data();
    std::uint8_t* confidence = block.confidence.data();
    int undecided = 0;
    for (const std::uint8_t valid : mask) {
      const std::uint8_t hidden = valid != 0 ? 0 : kNoClass;
      undecided |= static_cast<int>(*confidence == kNoClass) & valid;
      *classes++ |= hidden;
      *confidence++ |= hidden;
    }
    if (undecided != 0) tiling::refuse_undecided(done);
    return block;
  }

  void deliver(Batch& batch, const tiling::ConsumeClasses& consume) const {
    if (!batch.queued.valid()) return;
    batch.queued.get();
    if (upload_stream_) batch.downloaded.synchronize();
    for (const auto& [tile, place] : batch.entries) {
      consume(place ? decided_window(batch, tile, *place) : tiling::unobserved(tile.finished));
    }
    batch.entries.clear();
    batch.filled = 0;
  }

  tiling::TileLayout layout_;
  Window tile_;
  DeviceRunner runner_;
  std::int64_t batch_size_;
  std::deque<Batch> batches_;
  std::size_t current_ = 0;
  std::size_t added_ = 0;
  at::Tensor means_;
  at::Tensor factors_;
  at::Tensor class_values_;
  at::Tensor strip_;
  /// No value on the CPU, where copies are done when they return.
  std::optional<c10::Stream> upload_stream_;
};

}  // namespace

std::unique_ptr<tiling::TileClassifier> make_device_classifier(const Model& model, const Device& device,
                                                               Precision precision, const tiling::TileLayout& layout) {
  return std::make_unique<DeviceClassifier>(model, device, precision, layout);
}

}  // namespace cropmap::inference
