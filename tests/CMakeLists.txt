find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_executable(cropmap_tests
  core/legend_test.cpp
  core/source_test.cpp
  inference/model_test.cpp
  inference/networks_test.cpp
  io/ground_test.cpp
  io/labels_test.cpp
  io/legend_file_test.cpp
  io/model_hub_test.cpp
  io/raster_source_test.cpp
  pipeline/bad_input_test.cpp
  pipeline/delivery_files_test.cpp
  pipeline/delivery_test.cpp
  pipeline/large_scene_test.cpp
  pipeline/map_test.cpp
  pipeline/prepare_test.cpp
  pipeline/rpc_test.cpp
  pipeline/train_test.cpp
  pipeline/uav_test.cpp
  postprocess/field_tracer_test.cpp
  preprocess/atmosphere_test.cpp
  preprocess/gram_schmidt_test.cpp
  preprocess/shift_field_test.cpp
  preprocess/warp_test.cpp
  support/files.cpp
  support/program.cpp
  support/sources.cpp
  tiling/sliding_window_test.cpp
  training/training_test.cpp
)
target_link_libraries(cropmap_tests PRIVATE cropmap_pipeline GDAL::GDAL hwy::hwy LibArchive::LibArchive GTest::gmock GTest::gtest_main)
# Optimising the tests would take longer than it saves.
target_compile_options(cropmap_tests PRIVATE -O1)
set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS CROPMAP_PROGRAM="$<TARGET_FILE:cropmap>")
add_dependencies(cropmap_tests cropmap)
gtest_discover_tests(cropmap_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT 900)
