# What needs no threads, for the bare build.
add_library(cropmap_tiles STATIC blender.cpp decision.cpp tile_layout.cpp)
target_link_libraries(cropmap_tiles PUBLIC cropmap_core)

if(CROPMAP_BARE)
  return()
endif()

add_library(cropmap_tiling STATIC row_assembler.cpp sliding_window.cpp symmetries.cpp)
target_link_libraries(cropmap_tiling PUBLIC cropmap_tiles TBB::tbb)
