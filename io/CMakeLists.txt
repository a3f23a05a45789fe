add_library(cropmap_io STATIC
  cog_writer.cpp
  csv.cpp
  field_writer.cpp
  gdal.cpp
  ground.cpp
  image_writer.cpp
  label_polygons.cpp
  label_raster.cpp
  labels.cpp
  legend_file.cpp
  map_rasters.cpp
  model_hub.cpp
  qgis_style.cpp
  raster_metadata.cpp
  raster_reader.cpp
  raster_source.cpp
  staging.cpp
  text_file.cpp
  watched_files.cpp
)
target_link_libraries(cropmap_io PUBLIC cropmap_core PRIVATE cropmap_tiling Boost::headers GDAL::GDAL CURL::libcurl)
