add_library(cropmap_pipeline STATIC
  chips_job.cpp
  conform.cpp
  evaluate_job.cpp
  export_job.cpp
  info_job.cpp
  map_files.cpp
  map_job.cpp
  map_products.cpp
  mapper.cpp
  model_loading.cpp
  network_memory.cpp
  prepare_job.cpp
  reference.cpp
  sample_job.cpp
  scorer.cpp
  scores.cpp
  simulate_job.cpp
  stats_job.cpp
  train_job.cpp
  vectorize_job.cpp
  analysis/class_table.cpp
  analysis/outputs.cpp
  analysis/point_checks.cpp
  analysis/polygons.cpp
  analysis/zone_table.cpp
  batch/batch_job.cpp
  batch/child_process.cpp
  batch/discovery.cpp
  batch/folder.cpp
  batch/forecast.cpp
  batch/input_cache.cpp
  batch/inventory.cpp
  batch/monitoring.cpp
  batch/options.cpp
  batch/records.cpp
  batch/run_log.cpp
  batch/scene_runner.cpp
  batch/scene_table.cpp
  batch/scene_worker.cpp
  batch/selection.cpp
  batch/slurm.cpp
  cli/arguments.cpp
  cli/batch_command.cpp
  cli/batch_printing.cpp
  cli/batch_workers.cpp
  cli/chips_command.cpp
  cli/console.cpp
  cli/evaluate_command.cpp
  cli/export_command.cpp
  cli/info_command.cpp
  cli/map_command.cpp
  cli/map_options.cpp
  cli/model_options.cpp
  cli/predict_command.cpp
  cli/prepare_command.cpp
  cli/printing.cpp
  cli/program.cpp
  cli/sample_command.cpp
  cli/scene_options.cpp
  cli/shared_options.cpp
  cli/simulate_command.cpp
  cli/stats_command.cpp
  cli/train_command.cpp
  cli/vectorize_command.cpp
  learning/data_set.cpp
  learning/distillation.cpp
  learning/gatherer.cpp
  learning/material.cpp
  learning/photo_material.cpp
  learning/photo_sharing.cpp
  learning/photo_survey.cpp
  learning/starting_weights.cpp
  learning/train_options.cpp
  photos/diagnosis.cpp
  photos/photo_evaluation.cpp
  photos/photo_model.cpp
  photos/predict_job.cpp
  region/alignment.cpp
  region/cells.cpp
  region/edition.cpp
  region/fields.cpp
  region/lattice.cpp
  region/rasters.cpp
  region/region_job.cpp
  region/region_report.cpp
  region/zones.cpp
  report/facts.cpp
  report/markup.cpp
  report/page.cpp
  report/page_template.cpp
  report/photo_pages.cpp
  report/preview.cpp
  report/score_tables.cpp
  report/stac_item.cpp
  report/training_page.cpp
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
set_source_files_properties(cli/program.cpp report/stac_item.cpp PROPERTIES
  COMPILE_DEFINITIONS CROPMAP_VERSION="${PROJECT_VERSION}"
)
set(pages ${CMAKE_CURRENT_SOURCE_DIR}/report)
set_source_files_properties(report/page_template.cpp PROPERTIES
  COMPILE_DEFINITIONS CROPMAP_SOURCE="${PROJECT_SOURCE_DIR}"
  OBJECT_DEPENDS "${pages}/page.html;${pages}/photos.html;${pages}/sheet.css;${pages}/training.html"
)

add_executable(cropmap cli/main.cpp)
target_link_libraries(cropmap PRIVATE cropmap_pipeline)
add_dependencies(cropmap cropmap_learner cropmap_onnx)
install(TARGETS cropmap cropmap_learner cropmap_onnx cropmap_torch LIBRARY DESTINATION lib)
