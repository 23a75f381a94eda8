#include "ipc/long_text.hpp"

#include "ipc/socket.hpp"

namespace weft::ipc {

// A packet's first byte says whether more follow.
bool send_text(int socket, std::string_view text) {
  do {
    const std::string_view part = text.substr(0, largest_packet - 1);
    text.remove_prefix(part.size());
    std::vector<std::uint8_t> packet(1 + part.size(), text.empty() ? 0 : 1);
    part.copy(reinterpret_cast<char*>(packet.data() + 1), part.size());
    if (!send_packet(socket, packet)) return false;
  } while (!text.empty());
  return true;
}

std::optional<std::string> receive_text(int socket) {
  for (std::string text;;) {
    const Packet packet = receive_packet(socket, Wait::yes);
    if (packet.bytes.empty()) return {};
    text.append(packet.bytes.begin() + 1, packet.bytes.end());
    if (packet.bytes[0] == 0) return text;
  }
}

}  // namespace weft::ipc
