#include <ISO_Fortran_binding.h>

#include "kernel/api/fortran/gfortran.hpp"
#include "kernel/api/fortran/sections.hpp"

// In modules.f90.in, which also defines the sentinels. Lets the compiler turn its own descriptor into a C descriptor.
extern "C" void weft_describe_(const void* descriptor, weft::fortran::Array* array);

extern "C" void weft_read_c_descriptor(const CFI_cdesc_t* descriptor, weft::fortran::Array* array) {
  array->begin(descriptor->base_addr, static_cast<std::int64_t>(descriptor->elem_len));
  for (int level = 0; level < descriptor->rank; ++level) {
    array->add_dimension(descriptor->dim[level].extent, descriptor->dim[level].sm);
  }
}

extern "C" int weft_element_size(const CFI_cdesc_t* descriptor) { return static_cast<int>(descriptor->elem_len); }

namespace weft::fortran {

void read_descriptor(const void* descriptor, Array& array) {
  if (is_whole(descriptor)) return array.begin(base_of(descriptor), 0);
  weft_describe_(descriptor, &array);
}

std::uint32_t kernel_handle(Sort /*sort*/, int number) { return number; }
int datatype_number(std::uint32_t kernel_handle) { return static_cast<int>(kernel_handle); }
int error_number(int kernel_code) { return kernel_code; }

}  // namespace weft::fortran
