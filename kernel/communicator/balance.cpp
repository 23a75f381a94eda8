#include "kernel/communicator/balance.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <vector>

namespace weft {
namespace {

// No int has as many prime factors, so further extents are 1, and so is the last of these.
constexpr std::ptrdiff_t most_factors = 31;

// The root, rounded down. The margin is above the error of pow, and an answer one too large only prunes less.
int root(int value, std::size_t degree) {
  return static_cast<int>(std::pow(value, 1.0 / static_cast<double>(degree)) + 1e-6);
}

// A branch-and-bound search over the ways to write a number as a product, in dictionary order.
class Factoring {
 public:
  Factoring(int product, std::size_t count) : trial_(count) {
    for (int divisor = 1; divisor <= product / divisor; ++divisor) {
      if (product % divisor != 0) continue;
      divisors_.push_back(divisor);
      if (divisor != product / divisor) divisors_.push_back(product / divisor);
    }
    std::ranges::sort(divisors_);
    for (const int divisor : divisors_) {
      if (divisor > 1 && largest_prime_in(divisor) == 1) primes_.push_back(divisor);
    }
    extend(0, product);
  }

  const std::vector<int>& best() const { return best_; }

 private:
  // Of those found so far; 1 if there is none.
  int largest_prime_in(int value) const {
    const auto prime = std::find_if(primes_.rbegin(), primes_.rend(), [&](int prime) { return value % prime == 0; });
    return prime != primes_.rend() ? *prime : 1;
  }

  void consider_trial() {
    const int spread = trial_.front() - trial_.back();
    if (spread > best_spread_) return;
    if (spread == best_spread_ &&
        !std::lexicographical_compare(best_.rbegin(), best_.rend(), trial_.rbegin(), trial_.rend())) {
      return;
    }
    best_ = trial_;
    best_spread_ = spread;
  }

  void extend(std::size_t position, int rest) {
    if (position == trial_.size()) {
      if (rest == 1) consider_trial();
      return;
    }
    // The next factor is at least the geometric mean of those that remain, and the last is at most that.
    const int mean = root(rest, trial_.size() - position);
    const int least = std::max(mean, largest_prime_in(rest));
    const int largest = position == 0 ? rest : std::min(rest, trial_[position - 1]);
    for (auto next = std::ranges::lower_bound(divisors_, least); next != divisors_.end() && *next <= largest; ++next) {
      trial_[position] = *next;
      if (trial_.front() - mean > best_spread_) return;
      if (rest % *next == 0) extend(position + 1, rest / *next);
    }
  }

  std::vector<int> divisors_;
  std::vector<int> primes_;
  std::vector<int> trial_;
  std::vector<int> best_;
  int best_spread_ = INT_MAX;
};

}  // namespace

Result<> balance(int size, std::span<int> extents) {
  if (size < 1) return fail(MPI_ERR_DIMS, "a grid cannot have {} processes", size);
  int rest = size;
  for (const int extent : extents) {
    if (extent < 0) return fail(MPI_ERR_DIMS, "a dimension has the negative extent {}", extent);
    if (extent == 0) continue;
    if (rest % extent != 0) return fail(MPI_ERR_DIMS, "the product of the given extents does not divide {}", size);
    rest /= extent;
  }
  const std::ptrdiff_t open = std::ranges::count(extents, 0);
  if (open == 0) {
    if (rest == 1) return {};
    return fail(MPI_ERR_DIMS, "the extents multiply to {}, not {}, and none is left open with a 0", size / rest, size);
  }
  const Factoring factoring(rest, std::min(open, most_factors));
  auto next = factoring.best().begin();
  for (int& extent : extents) {
    if (extent == 0) extent = next != factoring.best().end() ? *next++ : 1;
  }
  return {};
}

}  // namespace weft
