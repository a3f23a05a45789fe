#include "postprocess/field_tracer.h"

#include <map>

#include "core/progress.h"

namespace cropmap::postprocess {

FieldTracer::FieldTracer(const Options& options, PixelAreas areas, std::function<void(const Field&)> consume)
    : options_(options),
      areas_(std::move(areas)),
      consume_(std::move(consume)),
      spool_(options.spool),
      stitcher_(options.vertex_limit, [this](Field field, int group) { take(std::move(field), group); }) {}

void FieldTracer::take(Field field, int group) {
  field.id = group == Stitcher::kWhole ? ++last_id_ : group;
  if (group == Stitcher::kWhole) {
    consume_(field);
  } else {
    spool_.add(field);
  }
}

void FieldTracer::advance() {
  workers_.wait();
  stitching_ = std::exchange(traced_, std::nullopt);
  tracing_ = std::exchange(gathered_, {});
  gathered_runs_ = 0;
  if (stitching_) workers_.run([this] { stitcher_.add(std::move(*stitching_)); });
  if (tracing_.empty()) return;
  workers_.run([this, top = next_row_ - static_cast<int>(tracing_.size())] {
    traced_ = trace_strip(top, tracing_, areas_, options_.simplification);
  });
}

void FieldTracer::add_row(RunRow runs) {
  // A run has two corners on each of its lines, so no patch passes the limit within one strip.
  const std::size_t most_runs = std::min(options_.vertex_limit, kVertexLimit) / 5;
  constexpr std::size_t kMostRows = 1024;
  if (gathered_runs_ + runs.size() > most_runs || gathered_.size() == kMostRows) advance();
  gathered_runs_ += runs.size();
  gathered_.push_back(std::move(runs));
  ++next_row_;
}

void FieldTracer::finish() {
  advance();
  advance();
  workers_.wait();
  stitcher_.finish();
  std::map<int, std::int64_t> ids;
  spool_.drain([&](Field part) {
    throw_if_stop_requested();
    const auto [entry, is_new] = ids.emplace(stitcher_.final_group(static_cast<int>(part.id)), last_id_ + 1);
    last_id_ += is_new ? 1 : 0;
    part.id = entry->second;
    consume_(part);
  });
}

}  // namespace cropmap::postprocess
