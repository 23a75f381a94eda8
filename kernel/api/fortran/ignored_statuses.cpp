// In the ABIs of MPICH and Open MPI, C learns of Fortran's sentinels through variables of the C library.
#include WEFT_CONVENTIONS

namespace weft::fortran {
namespace {

[[gnu::constructor]] void show_ignored_statuses() {
  MPI_F_STATUS_IGNORE = static_cast<MPI_Fint*>(status_ignore.plain);
  MPI_F_STATUSES_IGNORE = static_cast<MPI_Fint*>(statuses_ignore.plain);
  MPI_F08_STATUS_IGNORE = static_cast<MPI_F08_status*>(status_ignore.typed);
  MPI_F08_STATUSES_IGNORE = static_cast<MPI_F08_status*>(statuses_ignore.typed);
}

}  // namespace
}  // namespace weft::fortran
