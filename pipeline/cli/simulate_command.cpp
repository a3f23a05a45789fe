#include <sstream>

#include "core/error.h"
#include "core/text.h"
#include "pipeline/cli/command.h"
#include "pipeline/cli/shared_options.h"
#include "pipeline/simulate_job.h"

namespace cropmap::pipeline::cli {
namespace {

std::optional<Point> read_pair(const Arguments& arguments, const char* name, Point middle, double reach,
                               const char* wanted) {
  if (!arguments.has(name)) return std::nullopt;
  const auto numbers = parse_numbers(arguments.text(name));
  if (!numbers || numbers->size() != 2 || length(Point{(*numbers)[0], (*numbers)[1]} - middle) > reach)
    throw InputError("--{} takes {}, not '{}'.", name, wanted, arguments.text(name));
  return Point{(*numbers)[0], (*numbers)[1]};
}

GaofenSettings read_gaofen(const Arguments& arguments) {
  GaofenSettings settings;
  settings.view_zenith = arguments.number("view", 0, 35).value_or(settings.view_zenith);
  settings.relief = arguments.number("relief", 0, 500).value_or(settings.relief);
  settings.aerosol_depth = arguments.number("aot", 0, 1.6).value_or(settings.aerosol_depth);
  settings.cloud_percent = arguments.number("cloud", 0, 100).value_or(settings.cloud_percent);
  settings.shift_swing = arguments.number("shift-swing", 0, 5).value_or(0);
  settings.shift = read_pair(arguments, "shift", {}, 20, "columns and rows up to 20 in all, such as 1.5,-2")
                       .value_or(settings.shift);
  settings.bias =
      read_pair(arguments, "bias", {}, 200, "metres east and north up to 200 in all, such as 20,-15").value_or(Point{});
  settings.place =
      read_pair(arguments, "place", {116.8, 37.5}, 6, "a longitude and a latitude within 6 degrees of 116.8,37.5");
  if (arguments.has("date") && !(std::istringstream(arguments.text("date")) >> std::chrono::parse("%F", settings.date)))
    throw InputError("--date takes YYYY-MM-DD, not '{}'.", arguments.text("date"));
  return settings;
}

Report run(const Arguments& arguments, Progress& progress) {
  SimulateOptions options{.seed = static_cast<std::uint64_t>(arguments.integer("seed", 0, 1'000'000).value_or(0)),
                          .bare = arguments.has("bare"),
                          .gaofen = read_gaofen(arguments),
                          .unpacked = arguments.has("unpacked"),
                          .with_truth = !arguments.has("no-truth"),
                          .output = read_output(arguments)};
  const std::string sensor = arguments.choice("sensor", {"gf2", "uav", "pair"});
  if (sensor == "uav") options.sensor = SimulateOptions::Sensor::uav;
  if (sensor == "pair") options.sensor = SimulateOptions::Sensor::pair;

  const std::vector<std::string> sides =
      split_list(arguments.has("size") ? lower_case(arguments.text("size")) : "1024", 'x');
  if (sides.size() == 1 || sides.size() == 2) {
    options.width = parse_number<int>(sides.front()).value_or(0);
    options.height = parse_number<int>(sides.back()).value_or(0);
  }
  if (std::min(options.width, options.height) < 16 || std::max(options.width, options.height) > 40000) {
    throw InputError("--size takes sides from 16 to 40000, such as 2048 or 29200x27620, not '{}'.",
                     arguments.text("size"));
  }
  return simulate(options, progress);
}

void print(const Report& report, std::ostream& out) {
  out << std::format("Wrote a simulated scene of {} x {} pixels to {}: {}\n", report["width"].get<int>(),
                     report["height"].get<int>(), report["output"].get<std::string>(), listed(report["files"]));
}

}  // namespace

Command simulate_command() {
  const Options own{
      "Simulation",
      {{"output,o", "DIR", "the folder to write to"},
       {"sensor", "NAME", "gf2 (default): a raw delivery; uav: a six-band mosaic; pair: map-projected MS and PAN"},
       {"size", "N", "the side, or WIDTHxHEIGHT, in the finest pixels; rounded up to fours (default: 1024)"},
       {"seed", "N", "which landscape to make (default: 0)"},
       {"bare", "", "without vegetation or water"},
       {"no-truth", "", "leave out the true image, labels and clouds"}}};
  const Options gaofen{
      "GF-2",
      {{"view", "DEGREES", "how far off nadir (default: 15)"},
       {"relief", "METRES", "how high the hills are (default: 60)"},
       {"aot", "DEPTH", "the haze, as aerosol optical depth (default: 0.3)"},
       {"cloud", "PERCENT", "the cloud cover (default: 8)"},
       {"shift", "X,Y", "the error of the MSS image's RPC, in its pixels (default: 0.6,-0.4)"},
       {"shift-swing", "PIXELS", "how far that error varies across the scene (default: 0)"},
       {"place", "LON,LAT", "the centre; placed scenes of one seed share a landscape (default: 116.8,37.5)"},
       {"date", "YYYY-MM-DD", "when it was taken (default: 2021-04-20)"},
       {"bias", "EAST,NORTH", "the error of both RPCs, in metres (default: none)"},
       {"unpacked", "", "write the delivery's files, not their archive"}}};
  return {"simulate",
          "Make up a GF-2 delivery or a UAV mosaic, with its true image and labels.",
          "",
          "cropmap simulate -o scene --size 2048",
          {own, gaofen},
          run,
          print};
}

}  // namespace cropmap::pipeline::cli
