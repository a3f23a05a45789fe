# Everything that builds, tests and lints cropmap. ./run creates it outside the checkout.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.*=cpu_mkl*
  - libgdal-core=3.12
  - libgdal-arrow-parquet=3.12  # its 3.13 build and OpenCV need different versions of libjxl
  - geos=3.14
  - libcurl=8
  - openssl=3
  - libarchive=3.8
  - isa-l=2
  - libopencv=4.13.*=headless*
  - onednn=3.13.*=omp*
  - libhwy=1.4
  - tbb-devel=2023
  - libboost-devel=1.88
  - nlohmann_json=3.12
  - gtest=1.17
  - gxx_linux-64=14
  - cmake=4
  - ninja=1
  - ccache=4
  - clang-21  # its built-in headers, which clang-tidy needs
  - clang-format=21
  - clang-tools=21
  - python=3.11
  - ruff=0.16
  - mypy=2
