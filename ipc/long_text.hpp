// Text of any length over a packet socket. Both calls wait.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weft::ipc {

// False if the peer has gone.
bool send_text(int socket, std::string_view text);
// Nothing if the peer has gone.
std::optional<std::string> receive_text(int socket);

}  // namespace weft::ipc
