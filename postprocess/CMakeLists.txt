add_library(cropmap_postprocess STATIC
  accuracy.cpp
  field_tracer.cpp
  runs.cpp
)
target_link_libraries(cropmap_postprocess PUBLIC cropmap_core)
