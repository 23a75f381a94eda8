#include "plugins/transport/psm2/hub.hpp"

#include <sodium.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "plugins/transport/fabric/cards.hpp"
#include "plugins/transport/fabric/greeting.hpp"

namespace weft::psm2 {
namespace {

constexpr std::size_t posted_receives = 32;
constexpr std::size_t most_spare_letters = 256;
constexpr std::size_t longest_useful_message = 64 << 10;
// Connecting is the one call that waits, for the peer's next poll. After this it is tried again as any broken link is.
constexpr ipc::Nanoseconds connection_timeout = 250 * ipc::millisecond;

void require(psm2_error_t error, const std::string& attempt) {
  if (error != PSM2_OK) throw std::runtime_error("PSM2 cannot " + attempt + ": " + psm2_error_get_string(error));
}

bool uses_cards() {
  const char* const devices = std::getenv("PSM2_DEVICES");
  return devices == nullptr || std::string_view(devices).find("hfi") != std::string_view::npos;
}

void start_library() {
  const auto start = [] {
    int major = PSM2_VERNO_MAJOR;
    int minor = PSM2_VERNO_MINOR;
    return psm2_init(&major, &minor);
  };
  psm2_error_register_handler(nullptr, PSM2_ERRHANDLER_NO_HANDLER);
  // Before 11.2.229 the first call fails for want of a card that is not asked for, and the second goes on without.
  const psm2_error_t error = start();
  require(error != PSM2_OK && !uses_cards() ? start() : error, "start");
}

int choose_unit(const weft_transport_setup& setup) {
  std::uint32_t count = 0;
  if (!uses_cards() || psm2_ep_num_devunits(&count) != PSM2_OK || count < 2) return -1;
  std::vector<fabric::Card> cards;
  for (std::uint32_t unit = 0; unit < count; ++unit) {
    psm2_info_query_arg_t argument{.unit = unit};
    std::uint32_t active = 0;
    psm2_info_query(PSM2_INFO_QUERY_UNIT_STATUS, &active, 1, &argument);
    if (active == 1) cards.push_back({"hfi1_" + std::to_string(unit)});
  }
  cards = best_cards(cards, fabric::own_seat(setup.node_size, setup.node_rank));
  return cards.empty() ? -1 : std::stoi(cards.front().name.substr(cards.front().name.find('_') + 1));
}

std::size_t eager_limit(psm2_mq_t queue) {
  std::size_t limit = longest_useful_message;
  for (const int option : {PSM2_MQ_RNDV_SHM_SZ, PSM2_MQ_RNDV_HFI_SZ}) {
    std::uint32_t threshold = 0;
    if (psm2_mq_getopt(queue, option, &threshold) == PSM2_OK && threshold > 0)
      limit = std::min<std::size_t>(limit, threshold);
  }
  return std::max<std::size_t>(limit, WEFT_LARGEST_ADDRESS);
}

}  // namespace

Hub::Hub(const weft_transport_setup& setup) {
  if (setup.one_machine == 0 && !uses_cards())
    throw std::runtime_error("PSM2 reaches other hosts only through an Omni-Path card");
  start_library();
  // PSM2 sends the job's key in the clear.
  psm2_uuid_t key{};
  crypto_generichash(key, sizeof key, nullptr, 0, setup.secret, sizeof setup.secret);
  psm2_ep_open_opts options{};
  require(psm2_ep_open_opts_get_defaults(&options), "give its defaults");
  options.affinity = PSM2_EP_OPEN_AFFINITY_SKIP;
  options.unit = choose_unit(setup);
  const psm2_error_t error = psm2_ep_open(key, &options, &endpoint_, &id_);
  if (error == PSM2_TOO_MANY_ENDPOINTS) {
    throw std::runtime_error("other code in this process has PSM2's one endpoint. Use psm2:sidecar");
  }
  require(error, "open an endpoint");
  require(psm2_mq_init(endpoint_, PSM2_MQ_ORDERMASK_NONE, nullptr, 0, &queue_), "make a queue");
  longest_message_ = eager_limit(queue_);
  post_receives();
}

psm2_epaddr_t Hub::connect(psm2_epid_t peer) {
  const std::lock_guard lock(mutex_);
  if (const auto known = peers_.find(peer); known != peers_.end()) return known->second;
  psm2_error_t outcome = PSM2_OK;
  psm2_epaddr_t address = nullptr;
  require(psm2_ep_connect(endpoint_, 1, &peer, nullptr, &outcome, &address, connection_timeout), "reach the peer");
  return peers_[peer] = address;
}

std::uint64_t Hub::open_mailbox() {
  const std::lock_guard lock(mutex_);
  return mailboxes_.try_emplace(fabric::random_word()).first->first;
}

void Hub::close_mailbox(std::uint64_t mailbox) {
  const std::lock_guard lock(mutex_);
  mailboxes_.erase(mailbox);
}

Letter& Hub::take_letter(bool is_receive) {
  if (spare_.empty()) spare_.push_back({std::make_unique_for_overwrite<std::byte[]>(longest_message_)});
  posted_.splice(posted_.begin(), spare_, spare_.begin());
  posted_.front().position = posted_.begin();
  posted_.front().is_receive = is_receive;
  return posted_.front();
}

void Hub::post_receives() {
  for (; receives_ < posted_receives; ++receives_) {
    Letter& letter = take_letter(true);
    psm2_mq_req_t request = nullptr;
    if (psm2_mq_irecv(queue_, 0, 0, 0, letter.bytes.get(), longest_message_, &letter, &request) != PSM2_OK) {
      return spare_.splice(spare_.begin(), posted_, letter.position);
    }
  }
}

const char* Hub::send(psm2_epaddr_t peer, std::uint64_t mailbox, fabric::Parts message) {
  const std::lock_guard lock(mutex_);
  Letter& letter = take_letter(false);
  fabric::gather(message, letter.bytes.get());
  psm2_mq_req_t request = nullptr;
  const psm2_error_t error =
      psm2_mq_isend(queue_, peer, 0, mailbox, letter.bytes.get(), fabric::size_of(message), &letter, &request);
  // The next message then has a buffer that is still in the cache.
  if (error != PSM2_OK || psm2_mq_test(&request, nullptr) == PSM2_OK)
    spare_.splice(spare_.begin(), posted_, letter.position);
  return error == PSM2_OK ? nullptr : psm2_error_get_string(error);
}

void Hub::progress(const std::list<Letter>& awaited) {
  post_receives();
  for (psm2_mq_req_t request = nullptr; awaited.empty() && psm2_mq_ipeek(queue_, &request, nullptr) == PSM2_OK;) {
    psm2_mq_status_t status{};
    psm2_mq_test(&request, &status);
    Letter& letter = *static_cast<Letter*>(status.context);
    letter.size = status.nbytes;
    const auto mailbox =
        letter.is_receive && status.error_code == PSM2_OK ? mailboxes_.find(status.msg_tag) : mailboxes_.end();
    std::list<Letter>& list = mailbox != mailboxes_.end() ? mailbox->second : spare_;
    list.splice(list.end(), posted_, letter.position);
    if (letter.is_receive) --receives_;
    if (receives_ == 0) post_receives();
  }
}

void Hub::exchange(std::uint64_t mailbox, std::list<Letter>& letters) {
  const std::lock_guard lock(mutex_);
  spare_.splice(spare_.begin(), letters);
  while (spare_.size() > most_spare_letters) spare_.pop_back();
  std::list<Letter>& arrived = mailboxes_.at(mailbox);
  progress(arrived);
  letters.splice(letters.end(), arrived);
}

}  // namespace weft::psm2
