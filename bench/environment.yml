# The peers that ./run bench measures cropmap against. The product needs none of this.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.10.*=cpu_mkl*
  - rasterio=1
  - safetensors
  - matplotlib-base
