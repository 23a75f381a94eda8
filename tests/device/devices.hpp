// What the tests of GPU buffers share: the GPU that GPU_LIBRARY gives, and arrays that lie anywhere.
#pragma once

#include <dlfcn.h>

#include <cstring>
#include <optional>
#include <string>

#include "tests/device/gpu.hpp"
#include "tests/ranks/collective_forms.hpp"

namespace devices {

using gpu::Flavour;
using gpu::Ledger;
using ranks::Ints;

inline std::string variable(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

inline void* gpu_library() {
  static void* const library = dlopen(variable("GPU_LIBRARY").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    ADD_FAILURE() << dlerror();
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return library;
}

inline gpu::Gpu& the_gpu() {
  static gpu::Gpu& gpu = *reinterpret_cast<decltype(&open_gpu)>(dlsym(gpu_library(), "open_gpu"))(ranks::rank_in());
  return gpu;
}

// Null on a real GPU.
inline Ledger* ledger() {
  void* const function = dlsym(gpu_library(), "fake_gpu_ledger");
  return function != nullptr ? reinterpret_cast<decltype(&fake_gpu_ledger)>(function)() : nullptr;
}

#define NEEDS(condition) \
  if (!(condition)) GTEST_SKIP() << "needs " #condition

inline bool on_one_node() { return ranks::ranks_per_node() >= ranks::size_of(); }

// How much one of the ledger's counts has grown since.
class Growth {
 public:
  explicit Growth(Ledger::Count Ledger::* count) : count_(ledger()->*count), before_(count_) {}
  std::int64_t operator*() const { return count_ - before_; }

 private:
  const Ledger::Count& count_;
  std::int64_t before_;
};

// The host's memory if it has no flavour.
using Place = std::optional<Flavour>;
inline constexpr Place on_host;
inline constexpr Place on_device = Flavour::plain;
inline constexpr std::array<Place, 5> places{on_host, on_device, Flavour::managed, Flavour::pooled, Flavour::second};

template <class T = int>
class Array {
 public:
  explicit Array(const std::vector<T>& values, Place place = on_device) : place_(place), host_(values) {
    if (place_) data_ = static_cast<T*>(the_gpu().allocate(bytes() + 1, *place_));
    set(values);
  }
  Array(const Array&) = delete;
  ~Array() {
    if (place_) the_gpu().release(data_, *place_);
  }

  operator T*() const { return data_; }
  T* data() const { return data_; }
  std::size_t bytes() const { return host_.size() * sizeof(T); }

  void set(const std::vector<T>& values) { copy(data_, values.data()); }
  std::vector<T> get() const {
    std::vector<T> values(host_.size());
    copy(values.data(), data_);
    return values;
  }

 private:
  void copy(T* to, const T* from) const {
    if (bytes() > 0) place_ ? the_gpu().copy(to, from, bytes()) : void(std::memcpy(to, from, bytes()));
  }

  Place place_;
  std::vector<T> host_;
  T* data_ = host_.data();
};

inline Ints unset(std::size_t count) {
  Ints values(count, -1);
  return values;
}

// Without printing them, for they are long.
#define EXPECT_HOLDS(array, ...) EXPECT_TRUE((array).get() == (__VA_ARGS__))

}  // namespace devices
