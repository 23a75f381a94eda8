#include "plugins/transport/ofi/provider.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "plugins/transport/fabric/cards.hpp"

namespace weft::ofi {
namespace {

constexpr std::uint32_t interface_version = FI_VERSION(1, 17);
constexpr std::uint64_t messages = FI_MSG | FI_TAGGED;
constexpr int registration_modes = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;

// These drive no card. Only the first is used without being named: the others are slow, or wake a sleeper for nothing.
constexpr std::array<std::string_view, 7> software_providers{"tcp", "shm", "sm2", "net", "udp", "sockets", "lnx"};

std::string_view core_of(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name.substr(0, name.find(';'));
}

Info ask(const std::string& provider, std::uint64_t capabilities, int modes = registration_modes) {
  const Info hints(fi_allocinfo());
  if (!hints) throw std::bad_alloc();
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_MSG_PREFIX;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = modes;
  if (!provider.empty()) hints->fabric_attr->prov_name = strdup(provider.c_str());
  fi_info* found = nullptr;
  fi_getinfo(interface_version, nullptr, nullptr, 0, hints.get(), &found);
  return Info(found);
}

enum class Scope : std::uint8_t { loopback, network, other };

Scope scope_of(const fi_info& info) {
  const std::uint32_t format = info.addr_format;
  if (info.src_addr == nullptr || (format != FI_SOCKADDR && format != FI_SOCKADDR_IN && format != FI_SOCKADDR_IN6)) {
    return Scope::other;
  }
  const bool loopback =
      static_cast<const sockaddr*>(info.src_addr)->sa_family == AF_INET6
          ? IN6_IS_ADDR_LOOPBACK(&static_cast<const sockaddr_in6*>(info.src_addr)->sin6_addr)
          : ntohl(static_cast<const sockaddr_in*>(info.src_addr)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
                IN_LOOPBACKNET;
  return loopback ? Scope::loopback : Scope::network;
}

fabric::Card card_of(const fi_info& info) {
  fabric::Card card{info.domain_attr->name};
  if (info.nic == nullptr) return card;
  if (info.nic->link_attr != nullptr) card.shared_bandwidth = static_cast<double>(info.nic->link_attr->speed);
  if (info.nic->bus_attr != nullptr && info.nic->bus_attr->bus_type == FI_BUS_PCI) {
    const fi_pci_attr& pci = info.nic->bus_attr->attr.pci;
    card.bus_id = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id, pci.bus_id, pci.device_id, pci.function_id);
  }
  return card;
}

bool is_software(const fi_info& info) { return std::ranges::count(software_providers, core_of(info)) > 0; }

// libfabric lists its best provider first.
const fi_info& choose_card(const std::vector<const fi_info*>& entries, const weft_transport_setup& setup) {
  const fi_info& first = *entries.front();
  if (is_software(first)) return first;
  std::vector<fabric::Card> cards;
  for (const fi_info* entry : entries) {
    if (std::strcmp(entry->fabric_attr->prov_name, first.fabric_attr->prov_name) == 0 &&
        std::ranges::count(cards, entry->domain_attr->name, &fabric::Card::name) == 0) {
      cards.push_back(card_of(*entry));
    }
  }
  const std::string best = best_cards(cards, fabric::own_seat(setup.node_size, setup.node_rank)).front().name;
  return **std::ranges::find_if(entries, [&](const fi_info* entry) { return best == entry->domain_attr->name; });
}

bool is_same(const fi_info& left, const fi_info& right) {
  return std::strcmp(left.fabric_attr->prov_name, right.fabric_attr->prov_name) == 0 &&
         std::strcmp(left.fabric_attr->name, right.fabric_attr->name) == 0 &&
         std::strcmp(left.domain_attr->name, right.domain_attr->name) == 0 && left.addr_format == right.addr_format;
}

// Asking for these at first could have given a slower provider for messages.
Info add_remote_memory(const fi_info& chosen) {
  // A key must outlast the replacement of its endpoint, so it cannot be both bound to that and the provider's choice.
  const bool bound = (chosen.domain_attr->mr_mode & FI_MR_ENDPOINT) != 0;
  const int modes = registration_modes & ~(bound ? FI_MR_PROV_KEY : FI_MR_ENDPOINT);
  for (const std::uint64_t more : {FI_RMA | FI_ATOMIC, FI_RMA}) {
    const Info list = ask(chosen.fabric_attr->prov_name, messages | more, modes);
    for (const fi_info* entry = list.get(); entry != nullptr; entry = entry->next) {
      if (is_same(*entry, chosen) && entry->domain_attr->mr_key_size <= sizeof(std::uint64_t) &&
          entry->ep_attr->max_msg_size >= WEFT_LARGEST_PAYLOAD) {
        return Info(fi_dupinfo(entry));
      }
    }
  }
  return Info(fi_dupinfo(&chosen));
}

}  // namespace

void require(long answer, const std::string& attempt) {
  if (answer < 0)
    throw std::runtime_error("libfabric cannot " + attempt + ": " + fi_strerror(static_cast<int>(-answer)));
}

bool uses_sockets(const fi_info& info) { return is_software(info) && scope_of(info) != Scope::other; }

Info choose_provider(const weft_host& host, const weft_transport_setup& setup) {
  const std::string provider = host.setting_text(&host, "provider");
  const std::string domain = host.setting_text(&host, "domain");
  const bool named = !provider.empty() || std::getenv("FI_PROVIDER") != nullptr;
  const bool local = setup.one_machine != 0;
  const Info list = ask(local && !named ? "tcp" : provider, messages);
  std::vector<const fi_info*> entries;
  for (const fi_info* entry = list.get(); entry != nullptr; entry = entry->next) {
    if (scope_of(*entry) == (local ? Scope::network : Scope::loopback)) continue;
    if (!domain.empty() && domain != entry->domain_attr->name) continue;
    if (named || !is_software(*entry) || core_of(*entry) == software_providers.front()) entries.push_back(entry);
  }
  if (entries.empty()) {
    throw std::runtime_error(fmt::format("libfabric has no provider{}{} with reliable, tagged messages{}. See fi_info",
                                         provider.empty() ? "" : " " + provider, domain.empty() ? "" : " on " + domain,
                                         local ? " within this machine" : ""));
  }
  std::ranges::stable_partition(entries, [](const fi_info* entry) { return !is_software(*entry); });
  if (!named && !local && setup.has_card != 0 && is_software(*entries.front())) {
    throw std::runtime_error(
        "libfabric can drive none of this node's cards. Set ofi_provider=tcp to use it all the same");
  }
  Info chosen = add_remote_memory(choose_card(entries, setup));
  if (!chosen) throw std::bad_alloc();
  return chosen;
}

}  // namespace weft::ofi
