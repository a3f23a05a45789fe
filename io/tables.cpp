// ccache:disable
#include "io/tables.h"

#include "io/embed.h"

namespace cropmap::io {

CROPMAP_EMBED(calibration_table, "tables/gaofen_calibration.csv")
CROPMAP_EMBED(camera_table, "tables/uav_cameras.csv")
CROPMAP_EMBED(atmosphere_table, "tables/gf2_atmosphere.json")
CROPMAP_EMBED(geoid_table, "tables/egm96.tif")

}  // namespace cropmap::io
