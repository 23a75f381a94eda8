// On its own host a service name is an abstract socket. For other hosts there is a file, which only says where to ask,
// so one that a killed broker has left behind misleads nobody.
#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <set>

#include "ipc/long_text.hpp"
#include "tools/broker/errands.hpp"
#include "tools/mpiexec/failure.hpp"

namespace weft::broker {
namespace {

using launch::Failure;
using launch::Wire;

constexpr std::size_t token_length = 2 * sizeof(launch::Key);

std::string in_hex(const launch::Key& key) {
  std::array<char, token_length + 1> digits{};
  return sodium_bin2hex(digits.data(), digits.size(), key.data(), key.size());
}

// A service name may be of any length, and hold any character.
class Service {
 public:
  Service(const std::string& name, const std::string& folder)
      : folder_(folder), digest_(in_hex(launch::derive_key({}, name))) {}

  std::string address() const { return fmt::format("weft/name/{}/{}", geteuid(), digest_); }

  std::optional<std::string> ask_here() const {
    const ipc::Connection publisher = ipc::connect_to(address());
    return publisher.socket ? ipc::receive_text(publisher.socket.get()) : std::nullopt;
  }

  // Throws a Failure if the file names a publisher that cannot be reached.
  std::optional<std::string> ask_elsewhere() const {
    const std::string sign = read_sign();
    if (sign.size() <= token_length) return {};
    launch::EventLoop loop;
    std::optional<std::string> port;
    bool broken = false;
    const auto wire = knock(loop, sign.substr(token_length), sign.substr(0, token_length));
    wire->listen({.heard = [&](const launch::Parcel& parcel) { port = text_of(parcel); },
                  .broken = [&](const std::string& /*cause*/) { broken = true; }});
    loop.run_until([&] { return port || broken; }, launch::GateSettings().patience);
    return port;
  }

  // A folder that cannot be written keeps the name on this host. Other users must not read the token.
  void put_up(const std::string& sign) const {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = folder_.find('/', end + 1);
      mkdir(folder_.substr(0, end).c_str(), S_IRWXU);
    }
    std::string draft = path() + ".XXXXXX";
    const ipc::Descriptor file(mkstemp(draft.data()));
    if (!file) return;
    const bool written = write(file.get(), sign.data(), sign.size()) == std::ssize(sign) && fsync(file.get()) == 0;
    if (!written || rename(draft.c_str(), path().c_str()) != 0) unlink(draft.c_str());
  }

  void take_down(const std::string& sign) const {
    if (!sign.empty() && read_sign() == sign) unlink(path().c_str());
  }

 private:
  std::string path() const { return folder_ + "/" + digest_; }

  std::string read_sign() const {
    if (folder_.empty()) return {};
    const ipc::Descriptor file(open(path().c_str(), O_RDONLY | O_CLOEXEC));
    std::string sign(ipc::largest_packet, '\0');
    sign.resize(std::max<ssize_t>(read(file.get(), sign.data(), sign.size()), 0));
    return sign;
  }

  std::string folder_;
  std::string digest_;
};

bool is_published_elsewhere(const Service& service) try {
  return service.ask_elsewhere().has_value();
} catch (const Failure&) {
  return false;
}

}  // namespace

void publish(Words words) {
  const Service service(words[0], words[1]);
  const std::string& port = words[2];
  const ipc::Descriptor listener = ipc::listen_at(service.address());
  launch::require(listener || errno == EADDRINUSE, "open a local socket");
  if (!listener || is_published_elsewhere(service)) {
    throw Failure{launch::exit_status::failed, fmt::format("service_name \"{}\" has already been published", words[0])};
  }
  launch::EventLoop loop;
  loop.watch(listener.get(), [&] { ipc::send_text(ipc::accept_from(listener.get()).socket.get(), port); });

  std::set<std::shared_ptr<Wire>> askers;
  const auto tell = [&](const std::shared_ptr<Wire>& wire) {
    say(**askers.insert(wire).first, port);
    wire->listen(
        {.heard = [](const launch::Parcel& /*parcel*/) {},
         .broken = [&, weak = std::weak_ptr(wire)](const std::string& /*cause*/) { askers.erase(weak.lock()); }});
  };
  const std::string token = in_hex(launch::random_key());
  const auto gate = words[1].empty() ? nullptr : open_gate(loop, token, tell);
  const std::string sign = gate ? token + gate->card().text() : "";
  if (gate) service.put_up(sign);

  answer();
  bool withdrawn = false;
  loop.watch(rank_socket(), [&] { withdrawn = true; });
  while (!withdrawn) loop.run_once();
  service.take_down(sign);
}

void look_up(Words words) {
  const Service service(words[0], words[1]);
  std::string detail;
  std::optional<std::string> port = service.ask_here();
  try {
    if (!port) port = service.ask_elsewhere();
  } catch (const Failure& failure) {
    detail = ", or its publisher is out of reach: " + failure.message;
  }
  if (port) return answer(*port);
  throw Failure{launch::exit_status::failed, fmt::format("service_name \"{}\" is not published{}", words[0], detail)};
}

}  // namespace weft::broker
