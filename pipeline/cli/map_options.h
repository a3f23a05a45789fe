#pragma once

#include "io/class_raster.h"
#include "io/zones.h"
#include "pipeline/analysis/polygons.h"
#include "pipeline/cli/arguments.h"
#include "pipeline/map_job.h"

// Options of the commands that make or read a class map: each group's declaration, and what it is read into.
namespace cropmap::pipeline::cli {

Option legend_option();
Option confidence_option();
Option stratified_option();
io::ClassRasterOptions read_class_raster(const Arguments& arguments);

Options cleanup_options();
CleanupOptions read_cleanup(const Arguments& arguments);

Options zone_options();
io::ZoneOptions read_zones(const Arguments& arguments);

Option only_option();
std::vector<std::string> read_only(const Arguments& arguments);

Option checkpoint_option();
double read_checkpoint_seconds(const Arguments& arguments);

Report options_as_given(const Arguments& arguments);
MapOptions read_map(const Arguments& arguments);

}  // namespace cropmap::pipeline::cli
