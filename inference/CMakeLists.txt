# The networks, the model file and the LibTorch runner, which need no other compiled library.
add_library(cropmap_networks STATIC
  contract.cpp
  graph.cpp
  model.cpp
  safetensors.cpp
  networks/lite.cpp
  networks/maf_recnet.cpp
  networks/registry.cpp
  networks/backbones/resnet.cpp
  networks/blocks/attention.cpp
  torch/device.cpp
  torch/torch_network.cpp
  torch/torch_predictor.cpp
)
target_link_libraries(cropmap_networks PUBLIC cropmap_core nlohmann_json::nlohmann_json PRIVATE torch)

if(CROPMAP_BARE)
  return()
endif()

add_library(cropmap_inference STATIC
  cpu/convolver.cpp
  cpu/cpu_predictor.cpp
  cpu/folding.cpp
  cpu/kernels.cpp
  cpu/steps.cpp
)
target_link_libraries(cropmap_inference PUBLIC cropmap_networks PRIVATE DNNL::dnnl hwy::hwy OpenMP::OpenMP_CXX TBB::tbb)
