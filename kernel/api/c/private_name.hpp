// The wrapper of MPI_X is defined as weft_MPI_X, by which name the library of any ABI can call it.
#pragma once

#include <mpi.h>

#define WEFT_WRAPPER(name) extern "C" __attribute__((visibility("hidden"))) decltype(name) weft_##name
