#include "io/tables.h"

#include <cstddef>

// C++20 has no #embed, so the assembler includes each file. ccache would not see them change, hence: ccache:disable
#define CROPMAP_TABLE(function, file)                                                                      \
  asm(".pushsection .rodata\n" #function "_bytes: .incbin \"" CROPMAP_TABLES "/" file "\"\n" #function     \
      "_end:\n.balign 8\n" #function "_size: .quad " #function "_end - " #function "_bytes\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char function##_bytes;                                    \
  extern "C" [[gnu::visibility("hidden")]] const std::size_t function##_size;                              \
  std::string_view function() { return {&function##_bytes, function##_size}; }

namespace cropmap::io {

CROPMAP_TABLE(calibration_table, "gaofen_calibration.csv")
CROPMAP_TABLE(camera_table, "uav_cameras.csv")
CROPMAP_TABLE(atmosphere_table, "gf2_atmosphere.json")
CROPMAP_TABLE(geoid_table, "egm96.tif")

}  // namespace cropmap::io
