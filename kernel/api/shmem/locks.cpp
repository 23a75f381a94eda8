// A lock is a queue of PEs, after Mellor-Crummey and Scott: they get it in the order of their coming, and each waits on
// its own memory. The first half of the program's variable, on one PE, names the last in the queue. The second, on
// each, names its successor and tells it of its turn. Both are 0 again when the lock is free.
#include "kernel/api/shmem/space.hpp"

namespace weft::shmem {
namespace {

using Word = std::uint32_t;
constexpr Word turn_has_come = 1U << 31;

class Lock {
 public:
  Lock(Call call, long* variable)
      : call_(call),
        last_(reinterpret_cast<Word*>(variable)),
        place_(locate(call, variable, sizeof *variable, space.pe)),
        home_(static_cast<int>(place_.offset / sizeof *variable % space.pes)) {}

  void take() const {
    const Word before = fetch(call_, last_, home_, Effect::replace, self_);
    if (before == 0) return;
    tell(before, self_);
    await_link(SHMEM_CMP_GE, turn_has_come);
  }

  bool try_to_take() const { return fetch<Word>(call_, last_, home_, Effect::compare_and_swap, self_, 0) == 0; }

  void pass_on() const {
    const std::atomic_ref own(*link());
    if (const Word seen = own.load(); (seen & ~turn_has_come) == 0) {
      const Word last = fetch<Word>(call_, last_, home_, Effect::compare_and_swap, 0, self_);
      if (last == 0) refuse(call_, "the lock is not set");
      if (last != self_) await_link(SHMEM_CMP_NE, seen);
    }
    if (const Word next = own.exchange(0) & ~turn_has_come; next != 0) tell(next, turn_has_come);
  }

 private:
  Word* link() const { return last_ + 1; }
  void await_link(int comparison, Word value) const {
    all_of(call_, watch(link(), 1, nullptr, comparison, &value, 0), Patience::wait);
  }
  void tell(Word name, Word bits) const {
    const int pe = static_cast<int>(name) - 1;
    apply(call_, link(), pe, Effect::bit_or, bits);
    if (place_.region->routes[pe].base == nullptr) finish_locally(call_, *place_.region->window, pe);
  }

  Call call_;
  Word* last_;
  Place place_;
  int home_;  // it differs between locks, so that no PE serves them all
  Word self_ = space.pe + 1;
};

}  // namespace

void set_lock(Call call, long* lock) { Lock(call, lock).take(); }

int test_lock(Call call, long* lock) { return Lock(call, lock).try_to_take() ? 0 : 1; }

void clear_lock(Call call, long* lock) {
  quiet(call);
  Lock(call, lock).pass_on();
}

}  // namespace weft::shmem
