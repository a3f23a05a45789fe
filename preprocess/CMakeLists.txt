add_library(cropmap_preprocess STATIC
  atmosphere.cpp
  band_alignment.cpp
  bands.cpp
  clouds.cpp
  dark_targets.cpp
  fusion_quality.cpp
  gram_schmidt.cpp
  interpolation.cpp
  masks.cpp
  matching.cpp
  planes.cpp
  radiometry.cpp
  registration.cpp
  shift_field.cpp
  sun.cpp
  terrain.cpp
  warp.cpp
)
target_link_libraries(cropmap_preprocess
  PUBLIC cropmap_core opencv_core
  PRIVATE cropmap_io hwy::hwy nlohmann_json::nlohmann_json opencv_imgproc TBB::tbb
)
