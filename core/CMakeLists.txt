add_library(cropmap_core STATIC
  band.cpp
  block.cpp
  grid.cpp
  held_source.cpp
  legend.cpp
  pixel_areas.cpp
  placement.cpp
  progress.cpp
  rpc.cpp
  source.cpp
  text.cpp
  window.cpp
)
