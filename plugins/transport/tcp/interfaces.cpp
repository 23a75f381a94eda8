#include "plugins/transport/tcp/interfaces.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <stdexcept>

#include "plugins/transport/tcp/sockets.hpp"

namespace weft::tcp {
namespace {

bool is_listed(const Interface& interface, std::string_view list) {
  bool listed = false;
  while (!list.empty()) {
    const std::string item(list.substr(0, list.find_first_of(", ")));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    if (const std::optional<Ip> network = Ip::parse(item)) {
      listed |= network->network_has(interface.ip);
    } else if (item.find('/') != std::string::npos) {
      throw std::runtime_error(
          fmt::format("\"{}\" in tcp_include or tcp_exclude is not a network such as 10.1.0.0/16 or fd00::/64", item));
    } else {
      listed |= fnmatch(item.c_str(), interface.name.c_str(), 0) == 0;
    }
  }
  return listed;
}

// Keeps those that `wanted` holds for, unless that would leave none.
template <class Wanted>
void prefer(std::vector<Interface>& interfaces, Wanted wanted) {
  if (std::ranges::any_of(interfaces, wanted)) std::erase_if(interfaces, std::not_fn(wanted));
}

}  // namespace

std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  require(getifaddrs(&first) == 0, "list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  const Ip link_local = *Ip::parse("fe80::/10");
  std::vector<Interface> interfaces;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_UP) == 0) continue;
    if (entry->ifa_addr->sa_family != AF_INET && entry->ifa_addr->sa_family != AF_INET6) continue;
    Ip ip = ip_of(*entry->ifa_addr);
    if (link_local.network_has(ip)) continue;
    const Ip mask = ip_of(*entry->ifa_netmask);
    for (std::size_t index = ip.is_version_4() ? 12 : 0; index < mask.bytes.size(); ++index) {
      ip.prefix -= 8 - std::popcount(mask.bytes[index]);
    }
    interfaces.push_back({entry->ifa_name, ip});
  }
  std::ranges::stable_partition(interfaces, &Ip::is_version_4, &Interface::ip);
  return interfaces;
}

std::vector<Ip> choose_ips(std::vector<Interface> interfaces, std::string_view include, std::string_view exclude,
                           bool one_machine) {
  std::string all;
  for (const Interface& each : interfaces)
    all += fmt::format("{}{} {}", all.empty() ? "" : ", ", each.name, each.ip.text());
  const auto allowed = [&](const Interface& each) {
    return (include.empty() || is_listed(each, include)) && !is_listed(each, exclude);
  };
  if (one_machine) {
    // A site's choice of its fast network must not stop a job that needs no network.
    std::erase_if(interfaces, [](const Interface& each) { return !each.ip.is_loopback(); });
    if (interfaces.empty()) throw std::runtime_error("the loopback interface is down. Try: ip link set lo up");
    prefer(interfaces, allowed);
    return {interfaces.front().ip};
  }
  std::erase_if(interfaces, std::not_fn(allowed));
  prefer(interfaces, [](const Interface& each) { return !each.ip.is_loopback(); });
  if (interfaces.empty()) {
    throw std::runtime_error(
        fmt::format("tcp_include=\"{}\" and tcp_exclude=\"{}\" leave none of this host's addresses: {}", include,
                    exclude, all.empty() ? "it has none" : all));
  }
  std::vector<Ip> ips;
  for (const Interface& each : interfaces) {
    if (ips.size() < Address::most_ips) ips.push_back(each.ip);
  }
  return ips;
}

}  // namespace weft::tcp
