#include "kernel/control/steering.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>

#include "ipc/outbox.hpp"
#include "kernel/control/collective_orders.hpp"
#include "kernel/control/launcher.hpp"
#include "kernel/control/settings.hpp"
#include "kernel/diagnosis/witness.hpp"
#include "kernel/hook/activity.hpp"
#include "kernel/host/transport.hpp"
#include "kernel/link/links.hpp"
#include "kernel/recovery/notices.hpp"
#include "kernel/schedule/selection.hpp"

namespace weft {
namespace {

// These keep an outcome within a packet.
constexpr std::size_t longest_cause = ipc::largest_packet / 2;
constexpr std::size_t most_choices = 64;

Weft__Agent__Links describe(const LinkStatus& status) {
  Weft__Agent__Links links = WEFT__AGENT__LINKS__INIT;
  links.name = ipc::text_field(status.name);
  links.version = ipc::text_field(status.version);
  links.sidecar_pid = status.sidecar_pid;
  links.bytes_sent = status.bytes_sent;
  links.bytes_received = status.bytes_received;
  links.frames_replayed = status.frames_replayed;
  links.breaks = status.breaks;
  links.count = status.links;
  return links;
}

// `carry_out` does what concerns the transport, and `tell` sends the outcome.
void obey(const Weft__Agent__Order& order, auto carry_out, auto tell) {
  if (put_to_witness(order)) return;
  Findings findings;
  const Result<> done = concerns_collectives(order) ? steer_collectives(order, findings) : carry_out(findings);
  const std::string failure = done ? "" : last_failure().substr(0, longest_cause);
  const LinkStatus status = joined_job()->spans_nodes() ? link_status() : LinkStatus{};
  Weft__Agent__Links links = describe(status);
  Weft__Agent__Collectives collectives = describe_collectives();
  std::vector<char*> titles;
  titles.reserve(findings.choices.size());
  for (const std::string& choice : findings.choices) titles.push_back(ipc::text_field(choice));
  std::vector<Weft__Agent__Tally*> tallies = ipc::pointers_to(findings.tallies);
  if (order.watch_seconds > 0) meter_activity_for(order.watch_seconds * ipc::second);
  ActivityReport activity;

  Weft__Agent__Outcome outcome = WEFT__AGENT__OUTCOME__INIT;
  outcome.serial = order.serial;
  outcome.failure = ipc::text_field(failure);
  outcome.choices = titles.data();
  outcome.n_choices = std::min(titles.size(), most_choices);
  outcome.links = &links;
  outcome.collectives = &collectives;
  outcome.of_collectives = findings.of_collectives;
  outcome.tallies = tallies.data();
  outcome.n_tallies = tallies.size();
  // A packet has no room for it beside these.
  if (failure.empty() && titles.empty() && tallies.empty()) outcome.activity = activity.message();
  tell(outcome.base);
}

class Steering final : public Directory {
 public:
  explicit Steering(const Job& job) : job_(job) {}

  void enrol() {
    const Weft__Agent__Enrol enrol = WEFT__AGENT__ENROL__INIT;
    tell(enrol.base);
    std::unique_lock lock(mutex_);
    committed_.wait(lock, [this] { return has_transport_; });
  }

  void handle(const Weft__Agent__Reply& message) {
    if (message.kind_case == WEFT__AGENT__REPLY__KIND_ORDER) {
      obey(
          *message.order, [&](Findings& findings) { return carry_out(*message.order, findings); },
          [&](const ProtobufCMessage& outcome) { tell(outcome); });
    } else if (message.kind_case == WEFT__AGENT__REPLY__KIND_ADDRESS) {
      const Weft__Agent__Address& peer = *message.address;
      learn_address(Epoch{peer.epoch}, Rank{peer.rank}, ipc::view_of(peer.address), peer.host);
    } else if (message.kind_case == WEFT__AGENT__REPLY__KIND_DEPARTURE) {
      learn_of_end(Rank{message.departure->rank});
    } else if (message.kind_case == WEFT__AGENT__REPLY__KIND_NOTED) {
      const std::lock_guard lock(mutex_);
      outbox_.flush(job_.agent_socket);
    }
  }

  void tell(const ProtobufCMessage& request) {
    const std::lock_guard lock(mutex_);
    outbox_.send(job_.agent_socket, request_packet(request));
  }

 private:
  void ask_address(Epoch epoch, Rank peer) override {
    Weft__Agent__AskAddress question = WEFT__AGENT__ASK_ADDRESS__INIT;
    question.epoch = static_cast<std::uint32_t>(epoch);
    question.rank = number(peer);
    tell(question.base);
  }

  void publish_address(Epoch epoch, std::string_view address) override {
    Weft__Agent__Address own = WEFT__AGENT__ADDRESS__INIT;
    own.epoch = static_cast<std::uint32_t>(epoch);
    own.rank = number(job_.self.rank);
    own.address = ipc::bytes_field(address);
    tell(own.base);
  }

  void report_failure(Epoch epoch, std::string_view cause) override {
    const std::string text(cause.substr(0, longest_cause));
    Weft__Agent__Breakdown breakdown = WEFT__AGENT__BREAKDOWN__INIT;
    breakdown.epoch = static_cast<std::uint32_t>(epoch);
    breakdown.cause = ipc::text_field(text);
    tell(breakdown.base);
  }

  void note_leftovers(const std::set<std::string>& patterns) override {
    std::vector<char*> fields;
    fields.reserve(patterns.size());
    for (const std::string& pattern : patterns) fields.push_back(ipc::text_field(pattern));
    Weft__Agent__Leftovers leftovers = WEFT__AGENT__LEFTOVERS__INIT;
    leftovers.patterns = fields.data();
    leftovers.n_patterns = fields.size();
    tell(leftovers.base);
  }

  Result<> carry_out(const Weft__Agent__Order& order, Findings& findings) {
    const Epoch epoch{order.epoch};
    switch (order.step) {
      case WEFT__AGENT__ORDER__STEP__SURVEY:
        // The swap of a user may be of either kind.
        findings.of_collectives = Selection::is_asked_for(order.request);
        for (const TransportChoice& choice : WEFT_TRY(find_transports(order.request)))
          findings.choices.push_back(choice.title());
        break;
      case WEFT__AGENT__ORDER__STEP__PREPARE: return prepare(epoch, order.request);
      case WEFT__AGENT__ORDER__STEP__COMMIT: commit(); break;
      case WEFT__AGENT__ORDER__STEP__ABANDON: abandon_transport(); break;
      case WEFT__AGENT__ORDER__STEP__ADOPT:
        WEFT_TRY(prepare(epoch, order.request));
        commit();
        break;
      default: break;
    }
    return {};
  }

  // The address goes out ahead of the outcome, so peers have it before they are told to commit.
  Result<> prepare(Epoch epoch, std::string_view request) {
    publish_address(epoch, WEFT_TRY(prepare_transport(epoch, request)));
    return {};
  }

  void commit() {
    commit_transport();
    const std::lock_guard lock(mutex_);
    has_transport_ = true;
    committed_.notify_all();
  }

  const Job& job_;
  std::mutex mutex_;  // taken under a lane's lock, so nothing is called with it held
  ipc::Outbox outbox_;
  std::condition_variable committed_;
  bool has_transport_ = false;
};

constinit std::atomic<Steering*> steering = nullptr;

}  // namespace

Result<> check_transport_setting() {
  if (!settings().transport.empty()) WEFT_TRY(find_transports(settings().transport));
  return {};
}

void obtain_transport(const Job& job) {
  if (!job.spans_nodes() || steering != nullptr) return;
  auto* const made = new Steering(job);
  open_links(*made);
  steering = made;
  made->enrol();
}

void send_to_agent(const ProtobufCMessage& request) {
  if (steering != nullptr) return steering.load()->tell(request);
  tell_agent(request);
}

void serve_agent() {
  for (const int socket = joined_job()->agent_socket; socket >= 0;) {
    const ipc::Packet packet = ipc::receive_packet(socket, ipc::Wait::no);
    // An agent outlives its ranks unless it is killed, and then nobody else is left to end them.
    if (packet.closed) kill(getpid(), SIGKILL);
    const auto message = ipc::unpack(packet, weft__agent__reply__unpack);
    if (!message) return;
    if (message->kind_case == WEFT__AGENT__REPLY__KIND_NOTICE) {
      hear_notice(*message->notice);
    } else if (steering != nullptr) {
      steering.load()->handle(*message);
    } else if (message->kind_case == WEFT__AGENT__REPLY__KIND_ORDER) {
      obey(*message->order, [](Findings& /*findings*/) { return Result<>(); }, send_to_agent);
    }
  }
}

}  // namespace weft
