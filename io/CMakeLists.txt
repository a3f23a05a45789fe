add_library(cropmap_io STATIC
  archive.cpp
  band_files.cpp
  byte_raster.cpp
  calibration_table.cpp
  class_raster.cpp
  cog_writer.cpp
  control_points.cpp
  coverage.cpp
  crs.cpp
  csv.cpp
  dataset_files.cpp
  delivery.cpp
  digest.cpp
  exif.cpp
  field_spool.cpp
  file_lock.cpp
  folders.cpp
  gaofen_metadata.cpp
  gdal.cpp
  geoid.cpp
  ground.cpp
  image_writer.cpp
  label_polygons.cpp
  label_raster.cpp
  labelme.cpp
  labels.cpp
  layer_files.cpp
  legend_file.cpp
  locations.cpp
  map_rasters.cpp
  model_hub.cpp
  panels.cpp
  photo.cpp
  photo_source.cpp
  pictures.cpp
  plain_rows.cpp
  points.cpp
  polygons.cpp
  qgis_style.cpp
  raster_legend.cpp
  raster_metadata.cpp
  raster_reader.cpp
  raster_source.cpp
  record_file.cpp
  region_file.cpp
  scene_finder.cpp
  scene_survey.cpp
  scratch_folder.cpp
  staging.cpp
  tables.cpp
  text_file.cpp
  uav_camera.cpp
  validity.cpp
  vector_writer.cpp
  watched_files.cpp
  zones.cpp
)
target_link_libraries(cropmap_io
  PUBLIC cropmap_core
  PRIVATE cropmap_tiling Boost::headers CURL::libcurl GDAL::GDAL LibArchive::LibArchive OpenSSL::Crypto ${ISAL_LIBRARY}
    nlohmann_json::nlohmann_json opencv_imgproc ${CMAKE_DL_LIBS}
)

set(tables ${PROJECT_SOURCE_DIR}/tables)
set_source_files_properties(tables.cpp PROPERTIES
  COMPILE_DEFINITIONS CROPMAP_SOURCE="${PROJECT_SOURCE_DIR}"
  OBJECT_DEPENDS "${tables}/egm96.tif;${tables}/gaofen_calibration.csv;${tables}/gf2_atmosphere.json;${tables}/uav_cameras.csv"
)
