#include "tests/transport/subjects.hpp"

#include <cstdlib>
#include <set>

#include "kernel/host/catalogue.hpp"

namespace weft::test {
namespace {

// The libraries are not built with the sanitizers, which then report their leaks and miss their locks.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

const std::multimap<std::string, std::map<std::string, std::string>> variants{
    {"ucx", {{"ucx_transports", "tcp"}}},
    {"ucx", {{"ucx_transports", "posix,cma"}}},
    {"ofi", {{"ofi_provider", "tcp;ofi_rxm"}}},
    {"ofi", {{"ofi_provider", "shm"}}},
};

}  // namespace

std::vector<Subject> every_subject(bool closing) {
  const bool slow_too = std::getenv("WEFT_TEST_SLOW") != nullptr;
  std::set<std::string> titles;
  for (const Plugin& plugin : read_catalogue(plugin_folders(std::getenv("WEFT_PLUGIN_PATH")))) {
    if (plugin.kind != "transport" || !obstacle(plugin).empty()) continue;
    if (!plugin.cards.empty() && sanitized && !slow_too) continue;
    // The parties all live in this process.
    if (allows(plugin, "in_process") && !plugin.one_endpoint) titles.insert(title(plugin));
    // Each of their sidecars takes a tenth of a second or more to load, and the suite starts some sixty.
    const bool slow = plugin.name == "ofi" || plugin.name == "psm2";
    if (allows(plugin, "sidecar") && (!slow || slow_too)) titles.insert(title(plugin) + ":sidecar");
  }
  std::vector<Subject> subjects;
  for (const std::string& request : titles) {
    const auto [first, last] = variants.equal_range(request.substr(0, request.find('@')));
    if (first == last) subjects.push_back({request});
    for (auto variant = first; variant != last; ++variant) {
      const bool survives = request.ends_with(":sidecar") || variant->second.begin()->second != "shm";
      if (survives || !closing) subjects.push_back({request, variant->second, survives});
    }
  }
  return subjects;
}

std::string name_of(const testing::TestParamInfo<Subject>& subject) {
  std::string name = subject.param.request;
  for (const auto& [setting, value] : subject.param.settings) name += "_" + value;
  std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace weft::test
