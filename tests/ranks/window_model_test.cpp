// Random epochs of random operations, against a model that carries them out one after another. Every rank draws all
// ranks' operations from the same seed, and makes its own.
#include <cstdlib>
#include <deque>
#include <numeric>
#include <random>

#include "tests/ranks/windows.hpp"

namespace ranks {
namespace {

// Each slab of a window is used in one way in an epoch, so that no operations conflict.
constexpr int slabs = 4;
constexpr long slab_length = 80'000;

enum class Verb { put, get, accumulate, get_accumulate, fetch_and_op, compare_and_swap };
enum class Epoch { fence, post_and_start, lock_all, shared_locks, exclusive_locks };

// Where `count` numbers lie: evenly spaced, perhaps backwards, or in shuffled blocks.
struct Layout {
  Layout(long count, bool plain, std::mt19937& random) : count(count) {
    const unsigned shape = plain ? 0 : random() % 6;
    if (shape == 3) stride = 2;
    if (shape == 4) stride = -2;
    if (shape == 4) first = 2 * (count - 1);
    if (shape != 5) return;
    block = count % 4 == 0 ? 4 : 1;
    starts.resize(count / block);
    for (std::size_t index = 0; index < starts.size(); ++index) starts[index] = static_cast<int>(2 * block * index);
    std::shuffle(starts.begin(), starts.end(), random);
  }

  long operator[](long index) const {
    return starts.empty() ? first + index * stride : starts[index / block] + index % block;
  }

  // Gives the count. The type is to be freed unless it is MPI_INT64_T.
  int describe(MPI_Datatype& type) const {
    type = MPI_INT64_T;
    if (starts.empty() && stride == 1) return static_cast<int>(count);
    if (starts.empty()) {
      MPI_Type_create_resized(MPI_INT64_T, 0, 8 * stride, &type);
    } else {
      MPI_Type_create_indexed_block(static_cast<int>(starts.size()), block, starts.data(), MPI_INT64_T, &type);
    }
    MPI_Type_commit(&type);
    return starts.empty() ? static_cast<int>(count) : 1;
  }

  long count;
  long first = 0;
  long stride = 1;
  int block = 1;
  std::vector<int> starts;
};

struct Operation {
  Verb verb;
  int origin;
  int target;
  long offset;
  MPI_Op operation;
  bool requested;
  Layout near;
  Layout far;
  Number seed;
  Number expected = 0;  // of a compare-and-swap
  // Only at its origin.
  std::vector<Number> operand{};
  std::vector<Number> result{};
  std::vector<Number> right_result{};

  Number value(long index) const { return seed + 977 * index; }
  bool fetches() const { return verb != Verb::put && verb != Verb::accumulate; }
};

Number combine(MPI_Op operation, Number operand, Number target) {
  if (operation == MPI_SUM) return operand + target;
  if (operation == MPI_MAX) return std::max(operand, target);
  if (operation == MPI_BXOR) return operand ^ target;
  return operation == MPI_REPLACE ? operand : target;
}

class Trial {
 public:
  Trial(Numbers& numbers, unsigned seed)
      : numbers_(numbers), random_(seed), model_(numbers.size, std::vector<Number>(slabs * slab_length)) {}

  void run_epoch() {
    const auto epoch = static_cast<Epoch>(random_() % 5);
    operations_.clear();
    for (int target = 0; target < numbers_.size; ++target) {
      for (int slab = 0; slab < slabs; ++slab) draw_slab(target, slab, epoch >= Epoch::lock_all);
    }
    carry_out(epoch);
    for (const Operation& operation : operations_) ASSERT_TRUE(operation.result == operation.right_result);
    MPI_Win_lock(MPI_LOCK_SHARED, numbers_.rank, MPI_MODE_NOCHECK, numbers_.window);
    const bool right = std::equal(numbers_.data, numbers_.data + slabs * slab_length, model_[numbers_.rank].begin());
    MPI_Win_unlock(numbers_.rank, numbers_.window);
    ASSERT_TRUE(right) << "after an epoch of kind " << static_cast<int>(epoch);
    MPI_Barrier(numbers_.comm);
  }

 private:
  int draw_rank() { return static_cast<int>(random_() % numbers_.size); }

  long draw_count() {
    const unsigned kind = random_() % 32;
    return 1 + static_cast<long>(random_() % (kind == 0 ? slab_length / 2 - 8 : kind < 4 ? 5000 : kind < 20 ? 40 : 1));
  }

  void draw_slab(int target, int slab, bool passive) {
    const auto draw = [&](Verb verb, int origin, MPI_Op operation) {
      const bool single = verb >= Verb::fetch_and_op;
      const long count = single ? 1 : draw_count();
      operations_.push_back({verb, origin, target, slab * slab_length + static_cast<long>(random_() % 8), operation,
                             passive && !single && random_() % 3 == 0, Layout(count, single, random_),
                             Layout(count, single, random_), static_cast<Number>(random_())});
      apply(operations_.back());
    };
    const unsigned use = random_() % 4;
    const int owner = draw_rank();
    if (use == 0) return draw(Verb::put, owner, MPI_REPLACE);
    for (unsigned left = random_() % 5; left > 0; --left) {
      if (use == 1) draw(Verb::get, draw_rank(), MPI_NO_OP);
      if (use == 2) draw(Verb::accumulate, draw_rank(), MPI_SUM);
      if (use != 3) continue;
      // One origin's accumulates keep their order.
      const auto verb = static_cast<Verb>(2 + random_() % 4);
      const MPI_Op operations[] = {MPI_SUM, MPI_MAX, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
      draw(verb, owner, operations[random_() % (verb == Verb::accumulate ? 4 : 5)]);
    }
  }

  void apply(Operation& operation) {
    Number* far = model_[operation.target].data() + operation.offset;
    if (operation.verb == Verb::compare_and_swap) {
      operation.expected = *far + operation.seed % 2;
      operation.operation = operation.expected == *far ? MPI_REPLACE : MPI_NO_OP;
    }
    const bool mine = operation.origin == numbers_.rank;
    if (mine) operation.operand.resize(2 * operation.near.count);
    operation.result = operation.right_result = operation.operand;
    for (long index = 0; index < operation.near.count; ++index) {
      Number& there = far[operation.far[index]];
      if (mine) operation.operand[operation.near[index]] = operation.value(index);
      if (mine && operation.fetches()) operation.right_result[operation.near[index]] = there;
      there = combine(operation.operation, operation.value(index), there);
    }
  }

  void issue(Operation& it) {
    MPI_Datatype near = MPI_DATATYPE_NULL;
    MPI_Datatype far = MPI_DATATYPE_NULL;
    const int count = it.near.describe(near);
    const int far_count = it.far.describe(far);
    Number* operand = it.operand.data() + it.near.first;
    Number* result = it.result.data() + it.near.first;
    const MPI_Aint at = numbers_.at(it.target, it.offset + it.far.first);
    MPI_Win window = numbers_.window;
    const auto call = [&](auto plain, auto with_request, auto... arguments) {
      if (!it.requested) return plain(arguments..., window);
      return with_request(arguments..., window, &requests_.emplace_back());
    };
    switch (it.verb) {
      case Verb::put: call(MPI_Put, MPI_Rput, operand, count, near, it.target, at, far_count, far); break;
      case Verb::get: call(MPI_Get, MPI_Rget, result, count, near, it.target, at, far_count, far); break;
      case Verb::accumulate:
        call(MPI_Accumulate, MPI_Raccumulate, operand, count, near, it.target, at, far_count, far, it.operation);
        break;
      case Verb::get_accumulate:
        call(MPI_Get_accumulate, MPI_Rget_accumulate, operand, count, near, result, count, near, it.target, at,
             far_count, far, it.operation);
        break;
      case Verb::fetch_and_op: MPI_Fetch_and_op(operand, result, near, it.target, at, it.operation, window); break;
      default: MPI_Compare_and_swap(operand, &it.expected, result, near, it.target, at, window);
    }
    if (near != MPI_INT64_T) MPI_Type_free(&near);
    if (far != MPI_INT64_T) MPI_Type_free(&far);
  }

  // To every target if that is negative.
  void issue_to(int target) {
    for (Operation& operation : operations_) {
      if (operation.origin == numbers_.rank && (target < 0 || operation.target == target)) issue(operation);
    }
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    // What a request has completed may be read, and overwritten, at once.
    for (Operation& operation : operations_) {
      if (!operation.requested || (target >= 0 && operation.target != target)) continue;
      EXPECT_TRUE(operation.result == operation.right_result);
      std::ranges::fill(operation.operand, -1);
    }
  }

  MPI_Group partners(int Operation::* own, int Operation::* other) const {
    std::vector<int> found;
    for (const Operation& operation : operations_) {
      if (operation.*own == numbers_.rank && std::ranges::count(found, operation.*other) == 0)
        found.push_back(operation.*other);
    }
    return numbers_.group_of(found);
  }

  void carry_out(Epoch epoch) {
    MPI_Win window = numbers_.window;
    if (epoch == Epoch::fence) {
      MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
      issue_to(-1);
      MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    } else if (epoch == Epoch::post_and_start) {
      MPI_Group origins = partners(&Operation::target, &Operation::origin);
      MPI_Group targets = partners(&Operation::origin, &Operation::target);
      MPI_Win_post(origins, 0, window);
      MPI_Win_start(targets, 0, window);
      issue_to(-1);
      MPI_Win_complete(window);
      MPI_Win_wait(window);
      MPI_Group_free(&origins);
      MPI_Group_free(&targets);
    } else if (epoch == Epoch::lock_all) {
      MPI_Win_lock_all(0, window);
      issue_to(-1);
      MPI_Win_unlock_all(window);
    }
    for (int target = 0; target < numbers_.size && epoch > Epoch::lock_all; ++target) {
      MPI_Win_lock(epoch == Epoch::shared_locks ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window);
      issue_to(target);
      MPI_Win_unlock(target, window);
    }
    if (epoch >= Epoch::lock_all) MPI_Barrier(numbers_.comm);
  }

  Numbers& numbers_;
  std::mt19937 random_;
  std::vector<std::vector<Number>> model_;
  std::deque<Operation> operations_;
  std::vector<MPI_Request> requests_;
};

class RandomEpochs : public testing::TestWithParam<Make> {};

// WEFT_TEST_EPOCHS and WEFT_TEST_SEED make it a longer test, or another.
TEST_P(RandomEpochs, AgreeWithTheSerialModel) {
  const char* epochs = std::getenv("WEFT_TEST_EPOCHS");
  const char* seed = std::getenv("WEFT_TEST_SEED");
  Numbers numbers(GetParam(), slabs * slab_length);
  Trial trial(numbers, static_cast<unsigned>(GetParam()) + (seed != nullptr ? 10 * std::atoi(seed) : 0));
  for (int left = epochs != nullptr ? std::atoi(epochs) : 40 / numbers.size; left > 0; --left) {
    ASSERT_NO_FATAL_FAILURE(trial.run_epoch());
  }
}

INSTANTIATE_TEST_SUITE_P(Windows, RandomEpochs, every_make, name_of_make);

}  // namespace
}  // namespace ranks
