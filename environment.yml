# All that the lab needs, for a Linux machine without root:
#   micromamba create -f environment.yml && micromamba activate mrlab
name: mrlab
channels: [conda-forge, nodefaults]
dependencies:
  - cxx-compiler
  - cmake >=3.22
  - make
  - gdb
  - valgrind
  - ninja
  - pkg-config
  - zeromq
  - cppzmq
  - msgpack-cxx
  - cli11
  - fmt
  - libhwy
  - libhwloc
  - libxml2-devel
  - zlib
  - libutf8proc
  - re2
  - gtest
  - gmock
  - python >=3.10
  - rich
  - psutil
  - msgpack-python
  - tomli
  - pyyaml
  - bubblewrap
  - libseccomp
  - pytest
  - pytest-xdist
