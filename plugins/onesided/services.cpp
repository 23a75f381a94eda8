#include "plugins/onesided/services.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <limits>

namespace weft::onesided {
namespace {

template <class Table>
bool find(const Table*& table, const char* name) {
  table = static_cast<const Table*>(services.host->services(services.host, name));
  return table != nullptr && table->size >= sizeof(Table);
}

}  // namespace

constinit Services services{};

bool find_services(const weft_host* host) {
  services.host = host;
  services.copy_threshold = host->setting_number(host, "copy_threshold");
  services.remote_memory_threshold = host->setting_number(host, "remote_memory_threshold");
  services.direct_fence_ranks = host->setting_number(host, "direct_fence_ranks");
  services.network_atomics = host->setting_number(host, "network_atomics") != 0;
  return host->size >= sizeof(weft_host) && find(services.active, WEFT_ACTIVE_SERVICES) &&
         find(services.datatypes, WEFT_DATATYPE_SERVICES) && find(services.heap, WEFT_HEAP_SERVICES) &&
         find(services.remote, WEFT_REMOTE_MEMORY_SERVICES) && find(services.sharing, WEFT_SHARING_SERVICES) &&
         find(services.teams, WEFT_TEAM_SERVICES);
}

int fail(int error_class, const char* format, ...) {
  std::array<char, 256> text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  return services.teams->fail(error_class, text.data());
}

void give_up(const char* reason) {
  services.host->warn(services.host, reason);
  std::abort();
}

Span span_of_elements(const weft_buffer& buffer) {
  weft_type_facts facts{};
  services.datatypes->describe(buffer.layout, &facts);
  constexpr Bytes most = std::numeric_limits<Bytes>::max();
  constexpr Span in_no_window{-most, most};
  if (facts.size == 0 || buffer.size % facts.size != 0) return in_no_window;
  const __int128 to_last = static_cast<__int128>(buffer.size / facts.size - 1) * facts.extent;
  const __int128 first = std::min<__int128>(to_last, 0) + facts.true_lower_bound + number_of(buffer.address);
  const __int128 length = std::max(to_last, -to_last) + facts.true_extent;
  if (first < -most || first > most || length > most) return in_no_window;
  return {static_cast<Bytes>(first), static_cast<Bytes>(length)};
}

}  // namespace weft::onesided
