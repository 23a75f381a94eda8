#include "tests/unit/fake_transport.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

namespace weft::testing {

bool FakeNetwork::idle() const {
  return std::ranges::all_of(ends_,
                             [](const End& end) { return end.incoming.empty() && end.sent.empty() && !end.broken; });
}

// An end that has no payload to give up may never hear of the cut, and a frame without one may still turn up.
void FakeNetwork::cut() {
  const auto has_payload = [](const Flight& flight) { return flight.payload_size != 0; };
  const bool payloads = std::ranges::any_of(
      ends_, [&](const End& end) { return !end.sent.empty() || std::ranges::any_of(end.incoming, has_payload); });
  const int spared = payloads ? -1 : static_cast<int>(random_() % 4);
  for (End& end : ends_) {
    std::erase_if(end.incoming, [&](const Flight& flight) { return has_payload(flight) || !chance(faults.reorder); });
    end.sent.clear();
    end.broken |= end.rank != spared;
  }
}

weft_outcome FakeNetwork::End::post(ProcessName /*peer*/, const weft_frame& frame) {
  EXPECT_TRUE(introduced);
  EXPECT_LE(frame.head_size, WEFT_LARGEST_HEAD);
  if (network.chance(network.faults.refuse) || (other().broken && !broken)) return WEFT_RETRY;
  ++network.frames_taken_;
  const bool copied = network.faults.copy > 0 && network.chance(network.faults.copy);
  if (!broken) {
    const auto* head = static_cast<const std::byte*>(frame.head);
    Flight flight{
        {head, head + frame.head_size}, static_cast<const std::byte*>(frame.payload), frame.payload_size, frame.token};
    if (copied) {
      flight.copy = std::make_shared<std::vector<std::byte>>(flight.payload, flight.payload + flight.payload_size);
      flight.payload = flight.copy->data();
    }
    if (network.tamper) network.tamper(flight.head);
    other().incoming.push_back(std::move(flight));
  }
  return frame.payload_size != 0 && !copied ? WEFT_POSTED : WEFT_DONE;
}

void FakeNetwork::End::disconnect(ProcessName /*peer*/) {
  network.cut();
  broken = false;
  other().broken = true;
}

int FakeNetwork::End::poll(PortEvents& events) {
  const ProcessName peer{fake_job, Rank{1 - rank}};
  if (std::exchange(broken, false)) {
    events.broken(peer, "the wire was cut");
  } else if (!sent.empty() && (incoming.empty() || network.chance(50))) {
    const std::uint64_t token = sent.back();
    sent.pop_back();
    events.sent(peer, token);
  } else if (incoming.empty()) {
    return false;
  } else if (network.boundaries_++ == network.faults.cut_at || network.chance(network.faults.cut)) {
    network.cut();
  } else {
    deliver(events, peer);
  }
  return true;
}

// A payload lands in a later step than its head arrives, and half of it is spoiled meanwhile.
void FakeNetwork::End::deliver(PortEvents& events, ProcessName peer) {
  const auto at = incoming.begin() +
                  static_cast<long>(network.chance(network.faults.reorder) ? network.random_() % incoming.size() : 0);
  if (at->payload_size != 0 && !at->announced) {
    at->announced = true;
    // A copy, since the host may disconnect, which changes the list.
    const weft_landing landing = events.arrived(peer, std::vector(at->head), at->payload_size);
    if (landing.place == nullptr) return;
    std::memset(landing.place, 0xee, at->payload_size / 2);
    at->landing = landing;
    return;
  }
  const Flight flight = std::move(*at);
  incoming.erase(at);
  if (network.chance(network.faults.duplicate)) {
    incoming.push_back({flight.head, flight.payload, flight.payload_size, flight.token, flight.copy});
  } else if (flight.payload_size != 0 && !flight.copy) {
    other().sent.push_back(flight.token);
  }
  if (flight.payload_size == 0) {
    events.arrived(peer, flight.head, 0);
  } else if (flight.landing.place != nullptr) {
    std::memcpy(flight.landing.place, flight.payload, flight.payload_size);
    events.landed(peer, flight.landing.token);
  }
}

}  // namespace weft::testing
