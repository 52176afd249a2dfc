# What Relight is built with on any Linux that is not Debian. scripts/install-conda makes it.
channels: [conda-forge]
dependencies:
  - gcc >=14
  - gxx
  - cmake >=4
  - make
  - pkg-config
  - luajit-openresty
  - luarocks
  - sleef
  - libopenblas * *openmp*
  - onednn >=3 omp*
  - hdf5 >=1.14 nompi*
  - libpng
  - libjpeg-turbo
  - libzip
  - zlib
  - libedit
  - pcre2
  - libutf8proc
  - protobuf-c
  - onnx
