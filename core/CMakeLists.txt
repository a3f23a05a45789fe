add_library(cropmap_core STATIC
  band.cpp
  block.cpp
  grid.cpp
  legend.cpp
  pixel_areas.cpp
  progress.cpp
  source.cpp
  text.cpp
  window.cpp
)
