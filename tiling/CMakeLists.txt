add_library(cropmap_tiling STATIC
  blender.cpp
  row_assembler.cpp
  sliding_window.cpp
  tile_layout.cpp
)
target_link_libraries(cropmap_tiling PUBLIC cropmap_core TBB::tbb)
