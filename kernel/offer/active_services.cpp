#include "kernel/messaging/active_port.hpp"
#include "kernel/offer/conversions.hpp"
#include "kernel/offer/plugin_team.hpp"
#include "kernel/offer/tables.hpp"

namespace weft {
namespace {

ActivePort& own(weft_port* port) { return *static_cast<ActivePort*>(port); }

weft_port* open_port(weft_team* team, weft_listener* listener) noexcept {
  weft_port* port = nullptr;
  serve([&] {
    port = new ActivePort(*static_cast<PluginTeam*>(team), *listener);
    return Result<>();
  });
  return port;
}

void close_port(weft_port* port) noexcept { delete &own(port); }

int tell(weft_port* port, std::int32_t to, const void* bytes, Bytes size, int more) noexcept {
  bool left = false;
  serve([&] {
    left = own(port).tell(Rank{to}, {bytes, size}, more != 0);
    return Result<>();
  });
  return left ? 1 : 0;
}

void rouse(weft_port* port) noexcept { own(port).rouse(); }

void depend(weft_port* port, std::int32_t rank, std::int32_t change) noexcept { own(port).depend(Rank{rank}, change); }

}  // namespace

const weft_active_services active_services{.size = sizeof(weft_active_services),
                                           .open = open_port,
                                           .close = close_port,
                                           .tell = tell,
                                           .rouse = rouse,
                                           .depend = depend};

}  // namespace weft
