// The kernel's settings, each declared here and nowhere else. docs/settings.md describes them to users.
//
// SETTING(type, name, default, least, most, help): the type is flag, integer, size or text. The range binds
// integers and sizes only.
#pragma once

// clang-format off
#define WEFT_KERNEL_SETTINGS(SETTING) \
  SETTING(text, plugin_path, "", 0, 0, \
          "More plugin folders, separated by colons and searched before the installed one") \
  SETTING(text, bootstrap, "", 0, 0, \
          "The only plugin to speak to another launcher, as NAME or NAME@VERSION. Empty means whichever suits it") \
  SETTING(text, collective, "", 0, 0, \
          "The collective plugins, as NAME[@VERSION][:sidecar] with a comma between. Empty means the best installed") \
  SETTING(integer, collective_warm_up, 32, 0, 1'000'000'000, \
          "How many collectives a communicator makes before it may use a plugin that moves data itself") \
  SETTING(text, transport, "", 0, 0, \
          "The transport between nodes, as NAME[@VERSION][:sidecar]. Empty means the best that all ranks can use") \
  SETTING(text, io, "", 0, 0, \
          "The io plugin, as NAME or NAME@VERSION. Empty means the best one installed") \
  SETTING(text, hook, "", 0, 0, \
          "The hooks to run, such as timing,trace. ^NAME leaves out one that runs unasked, and none leaves out all") \
  SETTING(integer, split_host, 0, 0, 1 << 30, \
          "Treat every so many ranks of a host as a node of their own. 0 leaves the host whole") \
  SETTING(integer, sidecar_timeout, 2000, 20, 86400000, \
          "The milliseconds after which a sidecar that does not answer is replaced") \
  SETTING(integer, probe_timeout, 5000, 20, 86400000, \
          "The milliseconds that a transport may take to load and open") \
  SETTING(flag, detect_deadlock, true, 0, 0, \
          "Look for deadlock whenever all ranks have waited for seconds") \
  SETTING(flag, end_on_deadlock, true, 0, 0, \
          "End a job that is certainly in deadlock. Otherwise it is only reported") \
  SETTING(flag, check, false, 0, 0, \
          "End the job at mismatched collectives and type signatures, and list leaked requests. All ranks must agree") \
  SETTING(flag, reproducible, true, 0, 0, \
          "Reduce floating-point numbers in one fixed order, so that every run gives the same bits") \
  SETTING(flag, cross_process_copy, true, 0, 0, \
          "Copy large messages directly between processes") \
  SETTING(size, direct_copy_threshold, 128 * kibibyte, 0, unlimited, \
          "The size from which a message may be copied directly between processes") \
  SETTING(integer, link_timeout, 10000, 1, 1'000'000'000, \
          "The milliseconds for which a broken link tries again before its transport is given up") \
  SETTING(integer, connect_timeout, 600000, 0, 1'000'000'000'000, \
          "The milliseconds for which MPI_Comm_connect waits to be accepted") \
  SETTING(flag, network_ports, true, 0, 0, \
          "Let other hosts reach the ports and service names of this process") \
  SETTING(text, name_folder, "", 0, 0, \
          "The shared folder through which hosts find each other's service names. Empty means ~/.cache/weft/names") \
  SETTING(text, initial_errhandler, "mpi_errors_are_fatal", 0, 0, \
          "The initial error handler: mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return") \
  SETTING(flag, device_buffers, true, 0, 0, \
          "Find out for each buffer whether it is on a GPU, once the program has loaded a GPU's driver") \
  SETTING(text, device_collective, "", 0, 0, \
          "The plugin for collectives between GPUs, as NAME[@VERSION] or none. Empty means the best installed") \
  SETTING(size, device_collective_threshold, 64 * kibibyte, 0, unlimited, \
          "The size from which a collective on GPU buffers stays on the GPUs, instead of going through the host") \
  SETTING(text, memory_alloc_kinds, "", 0, 0, \
          "The memory allocation kinds that are requested, unless a session has a request of its own") \
  SETTING(size, unexpected_limit, 32 * mebibyte, 0, unlimited, \
          "The payload of unmatched messages that a rank buffers before it holds senders back")
// clang-format on
