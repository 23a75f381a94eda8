#include "tools/mpiexec/plan/briefing.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>

#include "tools/mpiexec/tree/remote_shell.hpp"

namespace weft::launch {
namespace {

// What these say is true of one host or one login only.
constexpr std::array host_variables{"HOST",
                                    "HOSTNAME",
                                    "DISPLAY",
                                    "XAUTHORITY",
                                    "SSH_*",
                                    "KRB5CCNAME",
                                    "XDG_RUNTIME_DIR",
                                    "XDG_SESSION_*",
                                    "DBUS_SESSION_BUS_ADDRESS",
                                    "HWLOC_SYNTHETIC",
                                    "HWLOC_XMLFILE",
                                    "K_MPI_JOB_ROLE",
                                    "NVIDIA_VISIBLE_DEVICES",
                                    "NVIDIA_DRIVER_CAPABILITIES",
                                    "SLURMD_NODENAME",
                                    "SLURM_NODEID",
                                    "SLURM_PROCID",
                                    "SLURM_LOCALID",
                                    "SLURM_GTIDS",
                                    "SLURM_TASK_PID",
                                    "SLURM_*_ON_NODE",
                                    "SLURM_TOPOLOGY_*",
                                    "SLURM_STEP*"};
// Slurm sets these for each node.
constexpr std::array device_variables{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                      "ZE_AFFINITY_MASK"};

bool matches(std::span<const char* const> patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

std::vector<std::string> texts_of(const ProtobufCBinaryData* fields, std::size_t count) {
  std::vector<std::string> texts;
  for (const ProtobufCBinaryData field : std::span(fields, count)) texts.emplace_back(ipc::view_of(field));
  return texts;
}

// The message borrows what this returns.
std::vector<ProtobufCBinaryData> lend(const std::vector<std::string>& texts, ProtobufCBinaryData*& fields,
                                      std::size_t& count) {
  std::vector<ProtobufCBinaryData> lent(texts.size());
  std::ranges::transform(texts, lent.begin(), ipc::bytes_field);
  fields = lent.data();
  count = lent.size();
  return lent;
}

}  // namespace

Briefing Briefing::from(const Weft__Tree__Briefing& message) {
  Briefing briefing{.host = message.host,
                    .hosts = texts_of(message.hosts, message.n_hosts),
                    .arguments = texts_of(message.arguments, message.n_arguments),
                    .environment = texts_of(message.environment, message.n_environment),
                    .directory = std::string(ipc::view_of(message.directory)),
                    .wants_seats = message.wants_seats != 0,
                    .typed_input = message.typed_input != 0};
  for (const Weft__Tree__Stream* stream : std::span(message.streams, message.n_streams)) {
    const winsize size{static_cast<unsigned short>(stream->rows), static_cast<unsigned short>(stream->columns)};
    briefing.streams.push_back(stream->terminal ? Terminal(size) : std::nullopt);
  }
  return briefing;
}

Parcel Briefing::parcel_for(int child) const {
  Weft__Tree__Briefing message = WEFT__TREE__BRIEFING__INIT;
  message.host = child;
  const std::array lent{lend(hosts, message.hosts, message.n_hosts),
                        lend(arguments, message.arguments, message.n_arguments),
                        lend(environment, message.environment, message.n_environment)};
  message.directory = ipc::bytes_field(directory);
  message.wants_seats = wants_seats;
  message.typed_input = typed_input;
  std::array<Weft__Tree__Stream, 2> described{{WEFT__TREE__STREAM__INIT, WEFT__TREE__STREAM__INIT}};
  std::array pointers{&described[0], &described[1]};
  message.streams = pointers.data();
  for (const Terminal& terminal : streams) {
    Weft__Tree__Stream& stream = described.at(message.n_streams++);
    stream.terminal = terminal.has_value();
    stream.rows = terminal ? terminal->ws_row : 0;
    stream.columns = terminal ? terminal->ws_col : 0;
  }
  return Parcel(message.base);
}

void Briefing::describe_surroundings(const Options& options) {
  std::array<char, PATH_MAX> path{};
  if (getcwd(path.data(), path.size())) directory = path.data();
  typed_input = isatty(STDIN_FILENO);
  const bool through_slurm = starts_through_slurm(options);
  for (char** entry = environ; *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const bool stays = matches(host_variables, name) || (through_slurm && matches(device_variables, name));
    if (!stays || options.passed.contains(name)) environment.emplace_back(*entry);
  }
}

void Briefing::adopt_surroundings() {
  directory_found = chdir(directory.c_str()) == 0;
  for (const std::string& entry : environment) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string::npos || (!directory_found && entry.starts_with("PWD="))) continue;
    setenv(entry.substr(0, equals).c_str(), &entry[equals + 1], 1);
  }
}

}  // namespace weft::launch
