#include "kernel/guest/circle.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>

#include "kernel/control/settings.hpp"
#include "kernel/messaging/envelope.hpp"

namespace weft {
namespace {

constinit std::mutex drawing;
constinit JobSecret secret{};

}  // namespace

Result<JobSecret> host_secret() {
  const std::lock_guard lock(drawing);
  if (secret == JobSecret{} && getentropy(secret.data(), secret.size()) != 0) {
    return fail(MPI_ERR_OTHER, "cannot draw a secret: {}", std::strerror(errno));
  }
  return secret;
}

std::vector<std::string> circle_transports() {
  const std::string_view setting = settings().transport;
  std::vector<std::string> titles;
  for (const std::string_view request : {setting.substr(0, setting.find(':')), std::string_view()}) {
    for (const TransportChoice& choice : find_transports(request).take()) {
      const bool serves =
          choice.placement == Placement::in_process && !choice.plugin->one_endpoint && !choice.plugin->one_secret;
      if (serves && std::ranges::count(titles, choice.title()) == 0) titles.push_back(choice.title());
    }
  }
  return titles;
}

Result<std::shared_ptr<Circle>> open_circle(const Circle::Terms& terms) {
  const TransportChoice choice = WEFT_TRY(find_transports(terms.transport)).front();
  const TransportSetup setup{joined_job()->self, lane_count, terms.one_machine, terms.secret};
  return std::make_shared<Circle>(
      Circle{terms, WEFT_TRY(open_transport(choice, setup)), has_capability(*choice.plugin, "keep_alive")});
}

}  // namespace weft
