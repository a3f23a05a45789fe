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
  mosaic/border_joiner.cpp
  mosaic/cell_tracer.cpp
  mosaic/offsets.cpp
  mosaic/outline.cpp
  mosaic/overlay.cpp
  mosaic/placed_map.cpp
  objects/features.cpp
  objects/parcel_vote.cpp
  objects/patch_vote.cpp
  objects/segmentation.cpp
  objects/tile_predictor.cpp
)
target_link_libraries(cropmap_postprocess PUBLIC cropmap_inference cropmap_io cropmap_tiling Boost::headers PRIVATE cropmap_preprocess opencv_imgproc)
