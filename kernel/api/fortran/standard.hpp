// The conventions of Fortran programs that were compiled for Weft.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "kernel/api/fortran/sentinel.hpp"

// A tool that wraps the C functions sees Fortran's calls too.
#define WEFT_C(function) function

extern "C" int weft_bottom_[], weft_in_place_[], weft_buffer_automatic_[], weft_errcodes_ignore_[], weft_unweighted_[],
    weft_weights_empty_[];
extern "C" char weft_argv_null_[], weft_argvs_null_[];

namespace weft::fortran {

// Handles, given the C functions that would convert them.
template <class C>
C c_handle(int number, C (* /*convert*/)(int)) {
  return reinterpret_cast<C>(static_cast<std::intptr_t>(number));
}
template <class C>
int fortran_handle(C handle, int (* /*convert*/)(C)) {
  return static_cast<int>(reinterpret_cast<std::intptr_t>(handle));
}

// How far above C's the predefined attribute keys are.
constexpr int predefined_key_shift = 0;

constexpr Sentinel bottom{weft_bottom_};
constexpr Sentinel in_place{weft_in_place_};
constexpr Sentinel buffer_automatic{weft_buffer_automatic_};
constexpr Sentinel status_ignore{weft_status_ignore_};
constexpr Sentinel statuses_ignore{weft_statuses_ignore_};
constexpr Sentinel errcodes_ignore{weft_errcodes_ignore_};
constexpr Sentinel unweighted{weft_unweighted_};
constexpr Sentinel weights_empty{weft_weights_empty_};
constexpr Sentinel argv_null{weft_argv_null_};
constexpr Sentinel argvs_null{weft_argvs_null_};

}  // namespace weft::fortran
