#include "plugins/transport/ucx/devices.hpp"

#include <uct/api/uct.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>

namespace weft::ucx {
namespace {

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// Only an open interface tells its bandwidth.
void measure(uct_md_h domain, uct_worker_h worker, const uct_tl_resource_desc_t& resource, Devices& devices) {
  const bool is_tcp = std::string_view(resource.tl_name) == "tcp";
  std::vector<fabric::Card>& list = is_tcp ? devices.interfaces : devices.cards;
  const std::string name = resource.dev_name;
  if (resource.dev_type != UCT_DEVICE_TYPE_NET || name == "lo") return;
  devices.have_atomics |= std::string_view(resource.tl_name) == "rc_mlx5";
  if (std::ranges::count(list, name, &fabric::Card::name) > 0) return;

  uct_iface_config_t* config = nullptr;
  if (uct_md_iface_config_read(domain, resource.tl_name, nullptr, nullptr, &config) != UCS_OK) return;
  uct_iface_params_t params{.field_mask = UCT_IFACE_PARAM_FIELD_OPEN_MODE | UCT_IFACE_PARAM_FIELD_DEVICE};
  params.open_mode = UCT_IFACE_OPEN_MODE_DEVICE;
  params.mode.device = {resource.tl_name, resource.dev_name};
  uct_iface_h interface = nullptr;
  const ucs_status_t status = uct_iface_open(domain, worker, &params, config, &interface);
  uct_config_release(config);
  if (status != UCS_OK) return;
  const Owned<uct_iface> owned(interface, uct_iface_close);
  if (uct_iface_attr_t attributes{}; uct_iface_query(interface, &attributes) == UCS_OK) {
    list.push_back({name, {}, attributes.bandwidth.dedicated, attributes.bandwidth.shared});
  }
}

void search_domain(uct_component_h component, const char* name, uct_worker_h worker, Devices& devices) {
  uct_md_config_t* config = nullptr;
  if (uct_md_config_read(component, nullptr, nullptr, &config) != UCS_OK) return;
  uct_md_h domain = nullptr;
  const ucs_status_t status = uct_md_open(component, name, config, &domain);
  uct_config_release(config);
  if (status != UCS_OK) return;
  const Owned<uct_md> owned(domain, uct_md_close);
  uct_tl_resource_desc_t* resources = nullptr;
  unsigned count = 0;
  if (uct_md_query_tl_resources(domain, &resources, &count) != UCS_OK) return;
  const Owned<uct_tl_resource_desc_t> list(resources, uct_release_tl_resource_list);
  for (const auto& resource : std::span(resources, count)) measure(domain, worker, resource, devices);
}

void search_component(uct_component_h component, uct_worker_h worker, Devices& devices) {
  uct_component_attr_t attributes{.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT};
  if (uct_component_query(component, &attributes) != UCS_OK) return;
  std::vector<uct_md_resource_desc_t> domains(attributes.md_resource_count);
  attributes.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
  attributes.md_resources = domains.data();
  if (uct_component_query(component, &attributes) != UCS_OK) return;
  for (const auto& domain : domains) search_domain(component, domain.md_name, worker, devices);
}

}  // namespace

Devices list_devices() {
  Devices devices;
  ucs_async_context_t* context = nullptr;
  if (ucs_async_context_create(UCS_ASYNC_MODE_THREAD_SPINLOCK, &context) != UCS_OK) return devices;
  const Owned<ucs_async_context_t> owned_context(context, ucs_async_context_destroy);
  uct_worker_h worker = nullptr;
  if (uct_worker_create(context, UCS_THREAD_MODE_SINGLE, &worker) != UCS_OK) return devices;
  const Owned<uct_worker> owned_worker(worker, uct_worker_destroy);
  uct_component_h* components = nullptr;
  unsigned count = 0;
  if (uct_query_components(&components, &count) != UCS_OK) return devices;
  const Owned<uct_component_h> list(components, uct_release_component_list);
  for (uct_component_h component : std::span(components, count)) search_component(component, worker, devices);
  return devices;
}

}  // namespace weft::ucx
