#include "kernel/recovery/bulletin.hpp"

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "kernel/messaging/lane.hpp"
#include "kernel/recovery/burial.hpp"
#include "kernel/recovery/courier.hpp"

namespace weft {
namespace {

struct Bulletin {
  std::mutex mutex;
  std::string text;
  // How much of it each subscriber has been sent. Each map is under its lane's lock.
  std::array<std::map<ProcessName, std::size_t>, lane_count> subscribers;
};

Bulletin& bulletin() {
  static auto& bulletin = *new Bulletin;
  return bulletin;
}

std::string text_from(std::size_t start) {
  const std::lock_guard lock(bulletin().mutex);
  return bulletin().text.substr(start);
}

}  // namespace

void add_to_bulletin(std::string_view item) {
  const std::lock_guard lock(bulletin().mutex);
  bulletin().text += item;
}

void subscribe_to_bulletin(Lane& lane, Channel& informant) {
  // A letter without text is not sent.
  Courier::of(lane).send(informant, Courier::Subject::subscription, " ", Courier::Urgent::yes);
}

void add_subscriber(Lane& lane, const Channel& subscriber) {
  if (bulletin().subscribers[lane.index].try_emplace(subscriber.process(), 0).second) circulate_bulletin(lane);
}

void circulate_bulletin(Lane& lane) {
  auto& subscribers = bulletin().subscribers[lane.index];
  std::erase_if(subscribers, [&](const auto& subscriber) {
    const Channel* const channel = existing_channel(lane, subscriber.first);
    return channel == nullptr || channel->has_ended();
  });
  for (auto& [name, told] : subscribers) {
    const std::string news = text_from(told);
    if (news.empty()) continue;
    told += news.size();
    Courier::of(lane).send(lane.channel(name), Courier::Subject::mishaps, news, Courier::Urgent::yes);
  }
}

}  // namespace weft
