# The networks and the model file, which need no other compiled library.
add_library(cropmap_networks STATIC
  attention_blocks.cpp
  contract.cpp
  device.cpp
  folding.cpp
  graph.cpp
  model.cpp
  module.cpp
  object_learners.cpp
  precision.cpp
  safetensors.cpp
  transfer.cpp
  windows.cpp
  networks/acmix_resnet50.cpp
  networks/cannet.cpp
  networks/lite.cpp
  networks/maf_recnet.cpp
  networks/registry.cpp
  networks/rfdaf_net.cpp
  networks/backbones/backbone.cpp
  networks/backbones/convnext.cpp
  networks/backbones/mobilenet.cpp
  networks/backbones/resnet.cpp
  networks/backbones/swin.cpp
  networks/blocks/attention.cpp
)
target_link_libraries(cropmap_networks PUBLIC cropmap_tiles nlohmann_json::nlohmann_json PRIVATE ${CMAKE_DL_LIBS})

add_library(cropmap_torch SHARED
  torch/attention.cpp
  torch/cpu_gates.cpp
  torch/cpu_training.cpp
  torch/device_classifier.cpp
  torch/device_runner.cpp
  torch/operations.cpp
  torch/torch_inspector.cpp
  torch/torch_module.cpp
  torch/torch_network.cpp
)
target_link_libraries(cropmap_torch PRIVATE cropmap_networks libtorch OpenMP::OpenMP_CXX)

if(CROPMAP_BARE)
  return()
endif()

add_library(cropmap_inference STATIC
  runner.cpp
  cpu/attention_mix.cpp
  cpu/calibration.cpp
  cpu/convolution.cpp
  cpu/cpu_predictor.cpp
  cpu/direct_convolution.cpp
  cpu/passes.cpp
  cpu/pixel_passes.cpp
  cpu/plain_passes.cpp
  cpu/rounding.cpp
  cpu/steps.cpp
  cpu/winograd.cpp
  cpu/winograd_transforms.cpp
  onnx/onnx_contract.cpp
)
target_link_libraries(cropmap_inference PUBLIC cropmap_networks PRIVATE DNNL::dnnl hwy::hwy OpenMP::OpenMP_CXX TBB::tbb)
# Highway would compile each kernel for these too, and none of them has an instruction that the kernels lack.
target_compile_definitions(cropmap_inference PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SCALAR|HWY_SSSE3|HWY_AVX3_DL|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_AVX10_2)"
)

add_library(cropmap_onnx_format STATIC onnx/onnx.proto)
protobuf_generate(TARGET cropmap_onnx_format IMPORT_DIRS ${PROJECT_SOURCE_DIR} PROTOC_OUT_DIR ${PROJECT_BINARY_DIR}/generated)
target_include_directories(cropmap_onnx_format SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(cropmap_onnx_format PUBLIC protobuf::libprotobuf-lite)

add_library(cropmap_onnx MODULE onnx/onnx_module.cpp onnx/onnx_predictor.cpp onnx/onnx_writer.cpp)
target_include_directories(cropmap_onnx SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
target_link_libraries(cropmap_onnx PRIVATE cropmap_inference cropmap_onnx_format ${ONNXRUNTIME_LIBRARY})
