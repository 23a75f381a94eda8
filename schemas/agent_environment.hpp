// The environment variables by which a process tells which launcher started it.
#pragma once

#include <array>
#include <string_view>

namespace weft {

// "RANK@ADDRESS": the rank that the process was started as, and the abstract socket of its node's agent.
constexpr const char* agent_variable = "WEFT_AGENT";

// An agent's address is this, the pid of mpiexec, a dash and a random number. The `weft` command finds jobs by it.
constexpr const char* agent_address_prefix = "weft-agent-";

// "APPNUM@PORT": where the processes of a spawned job find their parents. No other mpiexec passes it on.
constexpr const char* parent_variable = "WEFT_PARENT";
// "HOST:SLOTS,...": where spawned processes go, unless they are told.
constexpr const char* spare_hosts_variable = "WEFT_SPARE_HOSTS";

// What `mpiexec --abi` sets, and the loader reads.
constexpr const char* abi_variable = "MPIEXEC_ABI";

// mpiexec gives a program the loader of the other ABIs by a last part in each of these lists, which has the mark in it.
struct LoaderAddition {
  const char* variable;
  std::string_view mark;
};
constexpr LoaderAddition loader_file{"LD_AUDIT", "/weft-loader.so"};
constexpr LoaderAddition loader_storage{"GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=0x0"};
inline constexpr std::array loader_additions{loader_file, loader_storage};
// And this whole variable, which ends in the mark.
constexpr LoaderAddition mpi4py_library{"MPI4PY_LIBMPI", "/weft/abi/libmpi.so"};

// Other launchers set these, and mpiexec removes them. A process that has one was started by another launcher, even if
// that launcher itself runs under mpiexec.
inline constexpr std::array foreign_launcher_variables{"PMI_FD", "PMI_PORT", "PMIX_NAMESPACE", "PMIX_RANK",
                                                       "SLURM_STEP_NUM_TASKS"};

}  // namespace weft
