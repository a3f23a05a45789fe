# The peers that ./run bench measures cropmap against. The product needs none of this.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.10.*=cpu_mkl*
  - rasterio=1
  - safetensors
  - matplotlib-base
  - gdal>=3.12
  - orthority=0.6.1
  - onnxruntime=1.24.*=*cpu
  - onnx
  - segmentation-models-pytorch=0.5
  - time
  - sixs=1.1
  - pip
  - pip:
      - exactextract==0.3.0  # its conda-forge build needs an older GDAL than `gdal vector simplify-coverage` does
