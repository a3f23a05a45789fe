add_library(cropmap_core STATIC
  band.cpp
  block.cpp
  grid.cpp
  held_source.cpp
  legend.cpp
  picture.cpp
  pixel_areas.cpp
  placement.cpp
  progress.cpp
  rpc.cpp
  runs.cpp
  source.cpp
  symmetry.cpp
  table.cpp
  text.cpp
  window.cpp
)
