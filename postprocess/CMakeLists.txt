add_library(cropmap_postprocess STATIC
  accuracy.cpp
  arc_simplifier.cpp
  area_estimate.cpp
  boundary_graph.cpp
  class_areas.cpp
  field_tracer.cpp
  patch.cpp
  sampling.cpp
  sieve.cpp
  stitcher.cpp
  strip_tracer.cpp
  zonal.cpp
)
target_link_libraries(cropmap_postprocess PUBLIC cropmap_io cropmap_tiling Boost::headers)
