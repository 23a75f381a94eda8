#include "tools/mpiexec/tree/gate_settings.hpp"

#include <cstdint>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {

GateSettings GateSettings::from_environment() {
  GateSettings settings;
  settings.interface = first_variable({interface_variable});
  const std::string ports = first_variable({ports_variable});
  if (!ports.empty()) settings.set_ports(ports, ports_variable);
  return settings;
}

void GateSettings::set_ports(const std::string& text, std::string_view what) {
  const std::size_t separator = text.find_first_of(":-");
  if (separator == std::string::npos) reject_usage("{} needs FIRST:LAST, not \"{}\"", what, text);
  first_port = parse_count(text.substr(0, separator), what);
  last_port = parse_count(text.substr(separator + 1), what, first_port);
  if (last_port > UINT16_MAX) reject_usage("{} goes beyond the last port, {}", what, UINT16_MAX);
}

}  // namespace weft::launch
