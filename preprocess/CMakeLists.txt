add_library(cropmap_preprocess STATIC
  bands.cpp
  gram_schmidt.cpp
  resampled.cpp
)
target_link_libraries(cropmap_preprocess PUBLIC cropmap_core)
