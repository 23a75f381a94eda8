/* An auditor of the dynamic loader (see rtld-audit(7)), which mpiexec gives to programs that may have been built for
   another MPI. It answers a request for one of that MPI's libraries with Weft's, whatever the run path says, and does
   nothing else. The loader calls it under its own lock. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

static char home[PATH_MAX]; /* lib/weft/abi, where this file is */
static char answer[2 * PATH_MAX];

static const struct Abi {
  const char* name;
  const char* library;
} abis[] = {{"mpich", "libmpi.so.12"}, {"openmpi", "libmpi.so.40"}, {"standard", "libmpi_abi.so.1"}};
static const struct Abi* const standard = &abis[2];
static const struct Abi* in_use;

static bool starts_with(const char* text, const char* start) { return strncmp(text, start, strlen(start)) == 0; }

static char* weft_library(const struct Abi* abi, const char* soname) {
  if (abi == standard) {
    if (strcmp(soname, abi->library) != 0) return NULL;
    const char* const weft = memrchr(home, '/', strrchr(home, '/') - home);
    snprintf(answer, sizeof answer, "%.*s/%s", (int)(weft - home), home, soname);
  } else {
    snprintf(answer, sizeof answer, "%s/%s/%s", home, abi->name, soname);
  }
  return access(answer, R_OK) == 0 ? answer : NULL;
}

/* Of a file such as libmpi.so.40.30.4. Null if Weft has no such library; else the answer holds its path. */
static const struct Abi* abi_of(const char* path) {
  const char* const name = basename(path);
  const char* const suffix = strstr(name, ".so.");
  if (suffix == NULL) return NULL;
  char soname[NAME_MAX + 1];
  snprintf(soname, sizeof soname, "%.*s", (int)(suffix + 4 - name + strcspn(suffix + 4, ".")), name);
  for (const struct Abi* abi = abis; abi <= standard; ++abi) {
    if (weft_library(abi, soname) != NULL) return abi;
  }
  return NULL;
}

static const struct Abi* abi_behind(const char* link) {
  char target[PATH_MAX];
  return realpath(link, target) != NULL ? abi_of(target) : NULL;
}

/* Of the first file with this name in the folders that are searched for `requester`. */
static const struct Abi* abi_found(void* requester, const char* name) {
  Dl_serinfo size;
  Dl_serinfo* const folders = dlinfo(requester, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
  if (folders == NULL) return NULL;
  *folders = size;
  const struct Abi* abi = NULL;
  const unsigned count = dlinfo(requester, RTLD_DI_SERINFO, folders) == 0 ? folders->dls_cnt : 0;
  for (const Dl_serpath* folder = folders->dls_serpath; abi == NULL && folder < folders->dls_serpath + count;
       ++folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder->dls_name, name);
    abi = abi_behind(path);
  }
  free(folders);
  return abi;
}

static const struct Abi* abi_asked_for(void) {
  const char* const name = getenv("MPIEXEC_ABI");
  for (const struct Abi* abi = abis; name != NULL && abi <= standard; ++abi) {
    if (strcmp(name, abi->name) == 0) return abi;
  }
  return NULL;
}

/* libmpi.so names no ABI. It gets the one that it would have led to, which other libraries at hand were built for. */
static const struct Abi* abi_of_plain_name(void* requester, const char* name) {
  const struct Abi* abi = abi_asked_for();
  if (strcmp(name, "libmpi.so") == 0) {
    if (abi == NULL) abi = in_use;
    if (abi == NULL) abi = abi_found(requester, name);
    return abi != NULL ? abi : standard;
  }
  const bool by_mpi4py = starts_with(name, home) && strcmp(name + strlen(home), "/libmpi.so") == 0;
  if (!by_mpi4py) return abi != NULL && access(name, F_OK) == 0 ? abi : abi_behind(name);
  /* Its wheels have no module for the standard ABI. */
  if (abi == NULL) abi = in_use;
  const char* const names[] = {"libmpi.so", abis[0].library, abis[1].library};
  for (size_t at = 0; at < 3 && (abi == NULL || abi == standard); ++at) abi = abi_found(requester, names[at]);
  return abi != NULL && abi != standard ? abi : &abis[0];
}

EXPORTED unsigned la_version(unsigned version) {
  Dl_info self;
  if (dladdr(home, &self) == 0 || strlen(self.dli_fname) >= sizeof home) return 0;
  memcpy(home, self.dli_fname, basename(self.dli_fname) - self.dli_fname - 1);
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): link.h declares it */
EXPORTED char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  const char* const file = basename(name);
  if (flag != LA_SER_ORIG || !starts_with(file, "libmpi")) return (char*)name;
  const bool is_plain = strcmp(file, "libmpi.so") == 0;
  const struct Abi* const abi = is_plain ? abi_of_plain_name((void*)*cookie, name) : abi_of(name);
  if (abi != NULL && (!is_plain || weft_library(abi, abi->library) != NULL)) {
    in_use = abi;
    return answer;
  }
  if (file == name && (starts_with(file, "libmpi.so.") || starts_with(file, "libmpich.so."))) {
    fprintf(stderr, "weft: this program needs %s, and Weft has none in %s, so it will not run on Weft\n", file, home);
  }
  return (char*)name;
}
