// Series is collectives that all their ranks begin in one order, and so number alike: those of a team, or the starts of
// one persistent collective. Which plugins serve one depends on its number alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernel/messaging/endpoint.hpp"
#include "kernel/schedule/selection.hpp"

namespace weft {

class DeviceAccord;
class Engagement;

// How far one rank has come in a series.
struct Tally {
  // These three name the series within the job.
  Context context;
  Rank first_member;
  std::uint32_t tag;

  int members;
  std::uint64_t count;
};

class Series {
 public:
  struct Turn {
    std::uint64_t number;
    Selection* selection;
    Engagement* engagement;  // null if it is certain that no mover serves this turn
  };

  // `local` is as in Team. `tag` is what all tags of its operations have in common.
  Series(Endpoint& endpoint, const Group& local, std::uint32_t tag, Edition edition);
  Series(const Series&) = delete;
  ~Series();

  Endpoint& endpoint() const { return endpoint_; }
  const Group& local() const { return local_; }
  bool is_inter() const { return &local_ != &endpoint_.peers(); }
  std::uint32_t tag() const { return tag_; }
  std::uint64_t count() const { return count_; }
  // That of the latest turn.
  Edition edition() const { return edition_; }

  // Call once the endpoint has another context or sponsor.
  void rename();
  // For a series that no mover would serve.
  void never_engage() { engages_ = false; }

  // Needs the lane's lock. Fails while a swap has paused all series.
  bool take(Turn& turn);
  // The same without a call. It also fails if anything is to change at this turn.
  [[gnu::always_inline]] bool take_usual(Turn& turn) {
    if (paused_.load(std::memory_order_acquire) || count_ >= next_event_ || given_back_) [[unlikely]] {
      return false;
    }
    give(turn);
    return true;
  }

  // The engagement of the latest turn, which the next is likely to have too.
  Engagement* engagement() const { return engagement_.get(); }
  // Has the next take() give the turn that was taken last once more.
  void give_back() { given_back_ = true; }

  // Calls the visitor on the series of that name, which is not destroyed meanwhile. Says whether there is one.
  static bool visit(Context context, std::uint32_t tag, const std::function<void(Series&)>& visitor);

  // A swap, in this order and on one thread. All ranks pause and say how far they are. Each series then changes over
  // where this rank is, unless it is told of a later count that another has reached, or that it cannot.
  static std::vector<Tally> pause_all();
  static constexpr std::uint64_t never = UINT64_MAX;
  static void change_all(Edition edition, std::vector<Tally> exceptions);
  static void resume_all();

  // Every endpoint has a series, so this list of them is also the way to all endpoints. Both may be called under a
  // lane's lock. The first brings their trouble up to date.
  static void assess_all();
  // Calls `inspect` if any of the lane's has trouble. None of those is destroyed meanwhile, so it must end none.
  static void inspect_troubled(int lane, const std::function<void(std::span<const Series* const>)>& inspect);

  std::shared_ptr<DeviceAccord> device_accord;  // null until devices come up

 private:
  struct Change {
    std::uint64_t at;
    Edition edition;
  };

  [[gnu::always_inline]] void give(Turn& turn) {
    turn.number = count_++;
    turn.selection = selection_;
    turn.engagement = engagement_.get();
  }
  Tally tally() const;
  void pass_event();
  void adopt(Edition edition);
  void try_to_engage();

  static std::atomic<bool> paused_;

  Endpoint& endpoint_;
  const Group& local_;
  std::uint64_t count_ = 0;
  std::uint64_t next_event_ = 0;
  Selection* selection_ = nullptr;
  Ref<Engagement> engagement_;
  std::uint32_t tag_;
  bool given_back_ = false;
  bool engages_ = true;
  bool was_tallied_ = false;  // in the latest pause. Guarded as the fields at the end

  Edition edition_;
  std::uint64_t adopted_at_ = 0;
  std::uint64_t next_attempt_ = never;
  Ref<Engagement> former_;             // of an earlier edition, if it may still be sending with this series' tag
  std::forward_list<Change> changes_;  // the latest first

  // Guarded by the lock of the list of all series.
  Context context_;
  Series* previous_ = nullptr;
  Series* next_ = nullptr;
};

}  // namespace weft
