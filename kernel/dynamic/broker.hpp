// A broker is a helper process that does for a rank what takes a network, a file or a child. See schemas/broker.hpp.
#pragma once

#include <span>
#include <string>

#include "ipc/descriptor.hpp"
#include "kernel/error/result.hpp"

namespace weft {

// Gives the socket to it. All failures have the class `error_class`.
Result<ipc::Descriptor> send_broker(const char* errand, std::span<const std::string> words, int error_class);
Result<std::string> await_broker(int socket, int error_class);

}  // namespace weft
