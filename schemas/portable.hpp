// Marks the functions that are compiled for the processor and for a GPU alike.
#pragma once

#ifdef __CUDACC__
#define WEFT_PORTABLE __host__ __device__
#else
#define WEFT_PORTABLE
#endif
