add_library(cropmap_pipeline STATIC
  conform.cpp
  evaluate_job.cpp
  info_job.cpp
  map_job.cpp
  mapper.cpp
  prepare_job.cpp
  reference.cpp
  simulate_job.cpp
  train_job.cpp
  cli/arguments.cpp
  cli/console.cpp
  cli/evaluate_command.cpp
  cli/info_command.cpp
  cli/map_command.cpp
  cli/prepare_command.cpp
  cli/program.cpp
  cli/scene_options.cpp
  cli/shared_options.cpp
  cli/simulate_command.cpp
  cli/train_command.cpp
  scene/calibration.cpp
  scene/camera_bands.cpp
  scene/fusion.cpp
  scene/geometry.cpp
  scene/ground_level.cpp
  scene/inputs.cpp
  scene/options.cpp
  scene/scene.cpp
  scene/single_date.cpp
  scene/sky.cpp
  simulation/farmland.cpp
  simulation/gaofen.cpp
  simulation/weather.cpp
)
target_link_libraries(cropmap_pipeline PUBLIC cropmap_io cropmap_preprocess cropmap_training PRIVATE Boost::program_options)
set_source_files_properties(cli/program.cpp PROPERTIES COMPILE_DEFINITIONS CROPMAP_VERSION="${PROJECT_VERSION}")

add_executable(cropmap cli/main.cpp)
target_link_libraries(cropmap PRIVATE cropmap_pipeline)
install(TARGETS cropmap)
