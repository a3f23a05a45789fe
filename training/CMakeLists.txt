add_library(cropmap_thread_budget STATIC thread_budget.cpp)

# ATen's parallel_for is inline OpenMP, and runs on one thread unless its caller is compiled for it.
add_library(cropmap_learner MODULE learner.cpp)
target_link_libraries(cropmap_learner PRIVATE cropmap_networks cropmap_thread_budget cropmap_torch libtorch OpenMP::OpenMP_CXX)

if(CROPMAP_BARE)
  return()
endif()

add_library(cropmap_training STATIC
  area_balance.cpp
  augmentation.cpp
  checkpoint.cpp
  chip_sampler.cpp
  class_labels.cpp
  corruptions.cpp
  dealing.cpp
  ground_store.cpp
  label_shift.cpp
  labelled_ground.cpp
  lessons.cpp
  object_training.cpp
  opencv_learners.cpp
  photometry.cpp
  point_labels.cpp
  recipe.cpp
  region_split.cpp
  schedule.cpp
  scoring.cpp
  squares.cpp
  trained_ground.cpp
  trainer.cpp
  photos/duplicates.cpp
  photos/photo_split.cpp
  photos/temperature.cpp
)
target_link_libraries(cropmap_training
  PUBLIC cropmap_inference cropmap_io cropmap_postprocess cropmap_tiling
  PRIVATE cropmap_preprocess opencv_calib3d opencv_features2d opencv_imgproc opencv_ml
)
