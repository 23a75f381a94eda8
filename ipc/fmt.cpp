// The code of fmt::format, which is linked statically since each shared library adds to the start of every process.
// Nothing is formatted by locale, and leaving that out spares most of the C++ runtime.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
