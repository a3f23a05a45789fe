#include "core/source.h"

#include <numeric>

#include "core/progress.h"
#include "core/text.h"

namespace cropmap {
namespace {

class FunctionSource final : public Source {
 public:
  FunctionSource(SourceInfo info, std::function<Block(const Window&)> read)
      : Source(std::move(info)), read_(std::move(read)) {}

 private:
  Block read_inside(const Window& window) const override { return read_(window); }

  std::function<Block(const Window&)> read_;
};

}  // namespace

void set_time(SourceInfo& info, const std::string& text) {
  const std::string date = text.substr(0, 10);
  const std::optional<int> day = day_of_year(date);
  if (!day) return;
  info.day_of_year = day;
  const bool has_clock = text.size() >= 19 && text[13] == ':' && text[16] == ':';
  info.time = date + 'T' + (has_clock ? text.substr(11, 8) : "00:00:00") + 'Z';
}

SourcePtr make_source(SourceInfo info, std::function<Block(const Window&)> read) {
  return std::make_shared<FunctionSource>(std::move(info), std::move(read));
}

Block Source::read(const Window& window) const {
  const Window inside = window.intersection(grid().window());
  if (!inside.empty() && inside == window) return read_inside(window);
  Block block(window, band_count());
  if (!inside.empty()) block.paste(read_inside(inside));
  return block;
}

void visit_scattered(const Window& area, int size, const std::function<bool(const Window&)>& visit) {
  const int columns = divide_up(area.width, size);
  const int rows = divide_up(area.height, size);
  // A step that shares no factor with the count reaches every index once. These two ratios, from the plastic
  // number, keep successive points far apart in two dimensions.
  const auto coprime_step = [](int count, double ratio) {
    auto step = static_cast<std::int64_t>(count * ratio);
    while (std::gcd(step, std::int64_t{count}) != 1) ++step;
    return step;
  };
  const std::int64_t column_step = coprime_step(columns, 0.7548776662);
  const std::int64_t row_step = coprime_step(rows, 0.5698402910);
  const std::int64_t period = std::lcm(std::int64_t{columns}, std::int64_t{rows});
  for (std::int64_t i = 0; i < std::int64_t{columns} * rows; ++i) {
    throw_if_stop_requested();
    // The pair repeats after `period` points; each further round is moved one column along.
    const auto column = static_cast<int>((((i + (i / period)) % columns * column_step) + (columns / 2)) % columns);
    const auto row = static_cast<int>(((i % rows * row_step) + (rows / 2)) % rows);
    if (!visit(area.intersection({area.x + (column * size), area.y + (row * size), size, size}))) return;
  }
}

}  // namespace cropmap
