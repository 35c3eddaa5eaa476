#!/bin/sh
# Compile llama.cpp's CPU code for this processor, as the "native" results did. Linux only; needs CMake and a compiler.
# Usage: native.sh ARCHIVE OUT, where ARCHIVE is the source archive of the installed version of xllamacpp.
# It prints the library to name in LD_PRELOAD.
set -eu
mkdir -p "$2/source"
tar --extract --file "$1" --directory "$2/source" --strip-components 1
# Without the two flags, GCC 12 drops the stores that set up AMX, and the engine dies of an illegal instruction.
cmake -S "$2/source/thirdparty/llama.cpp" -B "$2/build" -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON -DGGML_NATIVE=ON \
    -DCMAKE_CXX_FLAGS="-w -fno-tree-dse -fno-dse" -DLLAMA_BUILD_COMMON=OFF -DLLAMA_BUILD_APP=OFF >&2
cmake --build "$2/build" --target ggml-cpu --parallel 2 >&2
realpath "$2/build/bin/libggml-cpu.so"
