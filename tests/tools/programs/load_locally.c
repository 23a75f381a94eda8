/* Loads MPI as an interpreter does: through a module, with no symbol made global. Then it changes directory. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  void* const module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (module == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  if (chdir("/") != 0) return 1;
  const int status = ((int (*)(int, char**))dlsym(module, "main"))(argc, argv);
  return status != 0 ? status : dlclose(module);
}
