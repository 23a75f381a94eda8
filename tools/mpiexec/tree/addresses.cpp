#include "tools/mpiexec/tree/addresses.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "tools/mpiexec/failure.hpp"
#include "tools/mpiexec/text.hpp"

namespace weft::launch {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

bool is_numeric_address(const std::string& text) {
  in6_addr bytes{};
  return inet_pton(AF_INET, text.c_str(), &bytes) == 1 || inet_pton(AF_INET6, text.c_str(), &bytes) == 1;
}

bool is_same_host(const std::string& one, const std::string& other) {
  const std::string first = lower_case(one) + ".";
  const std::string second = lower_case(other) + ".";
  return first.starts_with(second) || second.starts_with(first);
}

bool is_this_host(const std::string& name) {
  if (is_numeric_address(name)) {
    return name.starts_with("127.") || name == "::1" || std::ranges::count(own_addresses(), name) > 0;
  }
  const char* const in_slurm = std::getenv("SLURMD_NODENAME");
  return is_same_host(name, "localhost") || is_same_host(name, host_name()) || (in_slurm && name == in_slurm);
}

std::vector<std::string> own_addresses(const std::string& interface) {
  ifaddrs* first = nullptr;
  require(getifaddrs(&first) == 0, "list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  std::vector<std::string> outer;
  std::vector<std::string> loopback;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
      if (!entry->ifa_addr || entry->ifa_addr->sa_family != family || (entry->ifa_flags & IFF_UP) == 0) continue;
      if (!interface.empty() && interface != entry->ifa_name) continue;
      std::array<char, NI_MAXHOST> text{};
      getnameinfo(entry->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6), text.data(),
                  text.size(), nullptr, 0, NI_NUMERICHOST);
      // A link-local address comes with the name of its interface, and means nothing elsewhere.
      if (is_numeric_address(text.data()))
        (entry->ifa_flags & IFF_LOOPBACK ? loopback : outer).emplace_back(text.data());
    }
  }
  return outer.empty() ? loopback : outer;
}

}  // namespace weft::launch
