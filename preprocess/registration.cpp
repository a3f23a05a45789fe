#include "preprocess/registration.h"

#include <oneapi/tbb/parallel_for.h>

#include "preprocess/masks.h"
#include "preprocess/warp.h"

namespace cropmap::preprocess {
namespace {

/// Reads scattered patches on all workers, and keeps those with a valid pixel. The order is fixed.
std::vector<Site> gather(const Window& extent, int size, int count, const std::function<Site(const Window&)>& read) {
  std::vector<Site> sites;
  std::size_t pixels = 0;
  std::vector<Window> pending;
  const auto read_pending = [&] {
    std::vector<Site> batch(pending.size());
    tbb::parallel_for(std::size_t{0}, batch.size(), [&](std::size_t i) { batch[i] = read(pending[i]); });
    pending.clear();
    for (Site& site : batch) {
      pixels += site.patch.valid_count();
      if (site.patch.any_valid()) sites.push_back(std::move(site));
    }
    return std::cmp_less(pixels, count * size * size) && std::cmp_less(sites.size(), 2 * count);
  };
  visit_scattered(extent, size, [&](const Window& window) {
    pending.push_back(window);
    return pending.size() < 16 || read_pending();
  });
  read_pending();
  return sites;
}

std::vector<Shift> match_all(const std::vector<Site>& sites, const SourcePtr& other, int radius) {
  std::vector<std::optional<Point>> found(sites.size());
  tbb::parallel_for(std::size_t{0}, sites.size(), [&](std::size_t i) {
    if (sites[i].patch.valid_count() * 3 > sites[i].patch.valid.size()) found[i] = match(sites[i], other, radius);
  });
  std::vector<Shift> shifts;
  for (auto site = sites.begin(); const std::optional<Point>& shift : found) {
    if (shift) shifts.push_back({centre_of(site->patch.window), *shift});
    ++site;
  }
  return shifts;
}

Box box_of(const Window& window, const Affine& transform) {
  Box box;
  for (const Point corner : lattice_over(window, 2)) box.add(transform(corner));
  return box;
}

}  // namespace

std::vector<Site> sample_sites(const PlacedImage& image, const PlacedImage& finer, const SourcePtr& hidden, int size,
                               int count) {
  return gather(image.source->grid().window(), size, count, [&](const Window& window) {
    const Point centre = centre_of(window);
    const double rise = image.placement.rise_at(image.placement.ground_of(centre));
    const auto on_ground = [&](Point pixel) { return image.placement.place(pixel, rise); };
    const Affine to_finer =
        tangent_at(centre, 8, [&](Point pixel) { return finer.placement.sight(on_ground(pixel)).at(rise); });
    if (box_of(window, to_finer).window().intersection(finer.source->grid().window()).empty()) return Site{};
    Site site{image.source->read(window), to_finer};
    if (hidden) {
      Grid grid = image.source->grid();
      grid.transform = tangent_at(centre, 8, on_ground);
      hide(site.patch, mask_on(hidden, grid)->read(window));
    }
    return site;
  });
}

std::optional<ShiftField> coregister(const std::vector<Site>& sites, const Window& extent, const SourcePtr& finer) {
  constexpr int kRadius = 6;
  std::vector<Shift> shifts = match_all(sites, finer, kRadius);
  if (shifts.empty() || shifts.size() < std::min<std::size_t>(3, sites.size() / 4)) return std::nullopt;
  ShiftField field(std::move(shifts), box_of(extent, {}), true, 0.05);
  // Matches that scatter so widely come from a repeating pattern, and would do more harm than good.
  if (field.residual() > 1) return std::nullopt;
  return field;
}

std::optional<ShiftField> register_to(const PlacedImage& reference, const PlacedImage& image, const Grid& grid,
                                      int radius) {
  const SourcePtr fixed = warped(reference, grid);
  const Affine doubling{{0, 2, 0, 0, 0, 2}};
  const SourcePtr moving =
      warped(image, {2 * grid.width, 2 * grid.height, grid.transform.after(doubling.inverse()), grid.crs, {}});
  const int size = std::clamp(std::min(grid.width, grid.height) / 4, 40, 96);
  const std::vector<Site> sites = gather(grid.window(), size, 40, [&](const Window& window) {
    const Point centre = image.placement.pixel_of(grid.transform(centre_of(window)));
    Box pixel;
    pixel.add(centre);
    if (pixel.window().intersection(image.source->grid().window()).empty()) return Site{};
    return Site{fixed->read(window), doubling};
  });
  const std::vector<Shift> all = match_all(sites, moving, radius);
  std::vector<Shift> shifts = largest_group(all, 6);
  if (shifts.size() < std::max<std::size_t>(3, all.size() / 2)) return std::nullopt;
  for (Shift& shift : shifts)
    shift = {grid.transform(shift.at), grid.transform(shift.at + shift.by) - grid.transform(shift.at)};
  return ShiftField(std::move(shifts), box_of(grid.window(), grid.transform), false,
                    0.3 * std::sqrt(std::abs(grid.transform.determinant())));
}

}  // namespace cropmap::preprocess
