#include <numeric>

#include "core/text.h"
#include "pipeline/chips_job.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/shared_options.h"

namespace cropmap::pipeline::cli {
namespace {

std::vector<double> read_shares(const Arguments& arguments) {
  std::string text = arguments.has("split") ? arguments.text("split") : "7:2:1";
  std::ranges::replace(text, ':', ' ');
  std::vector<double> shares = parse_numbers(text).value_or(std::vector<double>());
  if (shares.size() == 3 && shares.back() == 0) shares.pop_back();
  if (shares.empty() || shares.size() > 3 || std::ranges::min(shares) <= 0)
    throw InputError("--split takes the parts of train, val and perhaps test, such as 7:2:1 or 8:2, not '{}'.",
                     arguments.text("split"));
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

Report run(const Arguments& arguments, Progress& progress) {
  const int size = arguments.integer("size", 8, 4096).value_or(256);
  return write_chips({.scenes = arguments.operands(),
                      .labels = arguments.all("labels"),
                      .gathering = read_gathering(arguments),
                      .size = size,
                      .stride = arguments.integer("stride", size / 8, 4096).value_or(size),
                      .least_target = arguments.number("min-target", 0, 100).value_or(3) / 100,
                      .shares = read_shares(arguments),
                      .seed = static_cast<std::uint64_t>(arguments.integer("seed", 0, 1'000'000).value_or(0)),
                      .output = read_output(arguments)},
                     progress);
}

void print(const Report& report, std::ostream& out) {
  for (const Report& split : report["splits"]) {
    std::vector<std::string> shares;
    for (const auto& [name, share] : split["class_shares"].items())
      shares.push_back(std::format("{:.1f}% {}", 100 * share.get<double>(), name));
    out << std::format("  {:<6}{:>7} chips: {}\n", split["split"].get<std::string>(), split["chips"].dump(),
                       listed(shares));
  }
  out << std::format("Left out {} with too little {}, and {} that lie between splits.\nWrote {}\n",
                     report["too_little_target"].dump(),
                     report["background"].is_null() ? "labelled ground" : "besides " + report["background"].dump(),
                     report["between_splits"].dump(), report["output"].get<std::string>());
}

}  // namespace

Command chips_command() {
  const Options own{"Chips",
                    {{"output,o", "DIR", "the folder to write to"},
                     {"size", "N", "the side of a chip in pixels (default: 256)"},
                     {"stride", "N", "from one chip to the next (default: the size)"},
                     {"min-target", "PERCENT", "keep a chip if more of it than this is not background (default: 3)"},
                     {"split", "PARTS", "of train, val and test (default: 7:2:1)"},
                     {"seed", "N", "for the split (default: 0)"}}};
  return {"chips",
          "Cut labelled scenes into a data set of georeferenced tiles and masks.",
          "SCENE...",
          "cropmap chips scene.tif --labels parcels.gpkg --unlabelled background --stride 128 -o tiles",
          with_scene_options({own, label_options(), gathering_options()}),
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
