find_package(GTest CONFIG REQUIRED)
find_package(GEOS CONFIG REQUIRED)
include(GoogleTest)

add_executable(cropmap_tests
  core/legend_test.cpp
  core/source_test.cpp
  inference/classifiers_test.cpp
  inference/kernels_test.cpp
  inference/model_test.cpp
  inference/networks_test.cpp
  io/ground_test.cpp
  io/labels_test.cpp
  io/legend_file_test.cpp
  io/model_hub_test.cpp
  io/photo_test.cpp
  io/raster_source_test.cpp
  io/scene_finder_test.cpp
  pipeline/bad_input_test.cpp
  pipeline/batch_recovery_test.cpp
  pipeline/batch_test.cpp
  pipeline/deliverables_test.cpp
  pipeline/delivery_files_test.cpp
  pipeline/delivery_test.cpp
  pipeline/large_scene_test.cpp
  pipeline/map_test.cpp
  pipeline/onnx_test.cpp
  pipeline/photos_test.cpp
  pipeline/precision_test.cpp
  pipeline/prepare_test.cpp
  pipeline/region_test.cpp
  pipeline/rpc_test.cpp
  pipeline/sample_test.cpp
  pipeline/train_test.cpp
  pipeline/training_data_test.cpp
  pipeline/training_run_test.cpp
  pipeline/uav_test.cpp
  pipeline/vectorize_test.cpp
  pipeline/zones_test.cpp
  postprocess/accuracy_test.cpp
  postprocess/mosaic_test.cpp
  postprocess/objects_test.cpp
  postprocess/sieve_test.cpp
  postprocess/tracing_test.cpp
  preprocess/atmosphere_test.cpp
  preprocess/gram_schmidt_test.cpp
  preprocess/shift_field_test.cpp
  preprocess/warp_test.cpp
  support/files.cpp
  support/maps.cpp
  support/photos.cpp
  support/program.cpp
  support/region.cpp
  support/sources.cpp
  tiling/sliding_window_test.cpp
  tiling/symmetries_test.cpp
  training/chips_test.cpp
  training/ground_test.cpp
  training/photos_test.cpp
  training/training_test.cpp
)
target_link_libraries(cropmap_tests PRIVATE
  cropmap_formula_model cropmap_onnx_format cropmap_pipeline cropmap_thread_budget
  DNNL::dnnl GDAL::GDAL GEOS::geos_c hwy::hwy LibArchive::LibArchive opencv_imgproc GTest::gmock GTest::gtest_main
)
# Optimising the tests would take longer than it saves.
target_compile_options(cropmap_tests PRIVATE -O1)
set_source_files_properties(support/program.cpp PROPERTIES COMPILE_DEFINITIONS CROPMAP_PROGRAM="$<TARGET_FILE:cropmap>")
add_dependencies(cropmap_tests cropmap)
gtest_discover_tests(cropmap_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 PROPERTIES TIMEOUT 900)

foreach(instructions SSE41 AVX2 AVX512_CORE)
  add_test(NAME Int8.Without.VNNI.${instructions} COMMAND cropmap_tests --gtest_filter=Int8.*)
  set_tests_properties(Int8.Without.VNNI.${instructions} PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=${instructions})
endforeach()
# On a GPU if there is one.
add_test(NAME DeviceRunner.EqualsTheCpu COMMAND cropmap_gpu_check auto)

# These need the system's Python, which has QGIS, and skip without that or Chromium.
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
if(SYSTEM_PYTHON)
  set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/desktop)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/desktop)
  add_test(NAME Desktop.MakeMap COMMAND ${SYSTEM_PYTHON} ${scripts}/make_map.py $<TARGET_FILE:cropmap> ${folder})
  add_test(NAME Desktop.Qgis COMMAND ${SYSTEM_PYTHON} ${scripts}/qgis_test.py $<TARGET_FILE:cropmap> ${folder})
  add_test(NAME Desktop.Browser COMMAND ${SYSTEM_PYTHON} ${scripts}/browser_test.py ${folder})
  set_tests_properties(Desktop.MakeMap PROPERTIES FIXTURES_SETUP map)
  set_tests_properties(Desktop.Qgis Desktop.Browser PROPERTIES
    FIXTURES_REQUIRED map SKIP_RETURN_CODE 77 ENVIRONMENT PATH=/usr/bin:/bin
  )

  # These start a real Slurm, S3 server or small disk, and skip where that cannot be done.
  set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/services)
  set(arguments $<TARGET_FILE:cropmap> ${CMAKE_CURRENT_BINARY_DIR}/services)
  add_test(NAME Services.MakeScenes COMMAND ${SYSTEM_PYTHON} ${scripts}/harness.py ${arguments})
  add_test(NAME Services.Slurm COMMAND ${SYSTEM_PYTHON} ${scripts}/slurm_test.py ${arguments})
  add_test(NAME Services.S3 COMMAND ${SYSTEM_PYTHON} ${scripts}/s3_test.py ${arguments})
  add_test(NAME Services.FullDisk COMMAND ${SYSTEM_PYTHON} ${scripts}/full_disk_test.py ${arguments})
  set_tests_properties(Services.MakeScenes PROPERTIES FIXTURES_SETUP scenes)
  set_tests_properties(Services.Slurm Services.S3 Services.FullDisk PROPERTIES
    FIXTURES_REQUIRED scenes SKIP_RETURN_CODE 77 TIMEOUT 900
  )
endif()
