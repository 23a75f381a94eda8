/* The specification wants this header for extensions. Weft has none. */
#include <shmem.h>
