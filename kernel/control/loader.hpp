// Ends the reach of the loader by which mpiexec has made this process take Weft for another MPI.
#pragma once

namespace weft {

// The programs that this process starts from now on load their libraries as they would without mpiexec.
void keep_loader_from_children();

}  // namespace weft
