#include "preprocess/bands.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/error.h"

namespace cropmap::preprocess {
namespace {

class Picked final : public Source {
 public:
  Picked(SourcePtr source, std::vector<int> indices)
      : Source(source->info()), source_(std::move(source)), indices_(std::move(indices)) {
    mutable_info().bands.clear();
    for (const int index : indices_) mutable_info().bands.push_back(source_->info().bands.at(index));
  }

 private:
  Block read_inside(const Window& window) const override {
    Block all = source_->read(window);
    Block block(window, band_count());
    for (int band = 0; band < block.bands; ++band)
      std::ranges::copy(all.plane(indices_[band]), block.plane(band).data());
    block.valid = std::move(all.valid);
    return block;
  }

  SourcePtr source_;
  std::vector<int> indices_;
};

class Stacked final : public Source {
 public:
  explicit Stacked(std::vector<SourcePtr> sources) : Source(sources.front()->info()), sources_(std::move(sources)) {
    SourceInfo& info = mutable_info();
    for (const SourcePtr& source : std::span(sources_).subspan(1)) {
      std::ranges::copy(source->info().bands, std::back_inserter(info.bands));
      std::ranges::copy(source->info().files, std::back_inserter(info.files));
      info.simulated = info.simulated || source->info().simulated;
    }
  }

 private:
  Block read_inside(const Window& window) const override {
    Block block = sources_.front()->read(window);
    block.values.reserve(window.area() * band_count());
    for (const SourcePtr& source : std::span(sources_).subspan(1)) {
      if (!block.any_valid()) return {window, band_count()};
      const Block more = source->read(window);
      block.values.insert(block.values.end(), more.values.begin(), more.values.end());
      block.restrict_to(more);
    }
    block.bands = band_count();
    block.clear_invalid();
    return block;
  }

  std::vector<SourcePtr> sources_;
};

class WithIndices final : public Source {
 public:
  WithIndices(SourcePtr source, const std::vector<std::string>& names)
      : Source(source->info()), source_(std::move(source)) {
    static const std::map<std::string, std::string> compared{{"ndvi", "red"}, {"ndre", "rededge"}, {"gndvi", "green"}};
    std::vector<Band>& bands = mutable_info().bands;
    for (const std::string& name : names) {
      if (std::ranges::count(bands, name, &Band::name) > 0) continue;
      const auto index_of = [&](const std::string& wanted) {
        const auto found = std::ranges::find(bands, wanted, &Band::name);
        if (found != bands.end()) return static_cast<int>(found - bands.begin());
        throw InputError("{} needs a band named {}, and {} has {}. Name its bands with --bands or --camera.", name,
                         wanted, info().name, describe(source_->info().bands));
      };
      operands_.emplace_back(index_of("nir"), index_of(compared.at(name)));
      bands.push_back({name});
    }
  }

 private:
  Block read_inside(const Window& window) const override {
    Block block = source_->read(window);
    block.values.resize(window.area() * band_count());
    for (const auto& [first, second] : operands_) {
      const std::span nir = block.plane(first);
      const std::span other = block.plane(second);
      const std::span index = block.plane(block.bands++);
      for (std::size_t i = 0; i < index.size(); ++i) {
        const float bright = std::max(nir[i], 0.0F);
        const float dark = std::max(other[i], 0.0F);
        index[i] = (bright - dark) / std::max(bright + dark, 1e-30F);
      }
    }
    return block;
  }

  SourcePtr source_;
  std::vector<std::pair<int, int>> operands_;
};

class Normalised final : public Source {
 public:
  Normalised(SourcePtr source, std::vector<BandStatistics> statistics)
      : Source(source->info()), source_(std::move(source)), statistics_(std::move(statistics)) {}

 private:
  Block read_inside(const Window& window) const override {
    Block block = source_->read(window);
    if (!block.any_valid()) return block;
    for (int band = 0; band < block.bands; ++band) {
      const auto mean = static_cast<float>(statistics_[band].mean);
      const auto factor = static_cast<float>(1 / statistics_[band].deviation);
      for (float& value : block.plane(band)) value = (value - mean) * factor;
    }
    block.clear_invalid();
    return block;
  }

  SourcePtr source_;
  std::vector<BandStatistics> statistics_;
};

void add_samples(const Block& block, std::size_t step, std::vector<std::vector<float>>& samples) {
  std::size_t seen = 0;
  for (std::size_t pixel = 0; pixel < block.valid.size(); ++pixel) {
    if (block.valid[pixel] == 0 || seen++ % step != 0) continue;
    for (int band = 0; band < block.bands; ++band) samples[band].push_back(block.plane(band)[pixel]);
  }
}

BandStatistics summarise(std::vector<float>& values) {
  const auto count = static_cast<double>(values.size());
  const auto percentile = [&](double share) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * count);
    std::ranges::nth_element(values, place);
    return *place;
  };
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  // A constant band must still be safe to divide by, in its own units.
  const double least_deviation = mean == 0 ? 1e-12 : 1e-4 * std::abs(mean);
  return {mean, std::max(std::sqrt(squares / count), least_deviation), percentile(0.02), percentile(0.98)};
}

}  // namespace

SourcePtr picked(SourcePtr source, std::vector<int> indices) {
  if (indices.size() == source->info().bands.size() && std::ranges::is_sorted(indices)) return source;
  return std::make_shared<Picked>(std::move(source), std::move(indices));
}

SourcePtr stacked(std::vector<SourcePtr> sources) {
  return sources.size() == 1 ? sources.front() : std::make_shared<Stacked>(std::move(sources));
}

SourcePtr described(SourcePtr source, const std::function<void(SourceInfo&)>& change) {
  SourceInfo info = source->info();
  change(info);
  return make_source(info, [source = std::move(source)](const Window& window) { return source->read(window); });
}

SourcePtr with_indices(SourcePtr source, const std::vector<std::string>& names) {
  return std::make_shared<WithIndices>(std::move(source), names);
}

SourcePtr normalised(SourcePtr source, std::vector<BandStatistics> statistics) {
  return std::make_shared<Normalised>(std::move(source), std::move(statistics));
}

std::vector<BandStatistics> sample_statistics(const Source& source, std::size_t enough_pixels) {
  // Many small patches represent a scene best; large ones find the data sooner in one that is mostly empty.
  const bool huge = source.grid().window().area() > (std::size_t{1} << 26U);
  const int patch_size = huge ? 256 : 64;
  const std::size_t step = huge ? 17 : 1;
  std::vector<std::vector<float>> samples(source.band_count());
  std::vector<Window> pending;
  const auto take_pending = [&] {
    std::vector<Block> blocks(pending.size());
    tbb::parallel_for(0UL, blocks.size(), [&](std::size_t i) { blocks[i] = source.read(pending[i]); });
    pending.clear();
    for (const Block& block : blocks) {
      if (samples[0].size() < enough_pixels && block.any_valid()) add_samples(block, step, samples);
    }
    return samples[0].size() < enough_pixels;
  };
  visit_scattered(source.grid().window(), patch_size, [&](const Window& patch) {
    pending.push_back(patch);
    return pending.size() < 8 || take_pending();
  });
  take_pending();
  if (samples[0].empty()) {
    throw InputError("{} has no valid pixel: all are nodata, cloud, masked or transparent.", source.info().name);
  }
  std::vector<BandStatistics> statistics(samples.size());
  std::ranges::transform(samples, statistics.begin(), summarise);
  return statistics;
}

}  // namespace cropmap::preprocess
