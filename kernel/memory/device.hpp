// Device holds what the kernel has set up on one device, all on first use: queues, spare memory and flat types.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "kernel/datatype/buffer.hpp"
#include "schemas/memory.h"

namespace weft {

class Device;

// A piece of a device's memory, which goes back to its pool. Empty if there was none to be had.
class DeviceMemory {
 public:
  DeviceMemory() = default;
  DeviceMemory(Device& device, Bytes size);
  DeviceMemory(DeviceMemory&& other) noexcept { *this = std::move(other); }
  DeviceMemory& operator=(DeviceMemory&& other) noexcept;
  ~DeviceMemory();

  explicit operator bool() const { return address_ != nullptr; }
  Buffer buffer() const { return {address_, size_, MemoryKind::device}; }

 private:
  Device* device_ = nullptr;
  std::byte* address_ = nullptr;
  Bytes size_ = 0;
};

// Thread-safe, and never destroyed. A device that fails ends the job: the driver's errors cannot be recovered from.
class Device {
 public:
  // The buffer is on a device, and not empty.
  static Device& of(const Buffer& buffer);

  weft_device* handle() const { return handle_; }

 private:
  friend class DeviceMemory;
  friend class Shuttle;

  struct Queue {
    weft_queue* handle = nullptr;
    std::byte* pinned = nullptr;
  };
  struct FlatType {
    Ref<const Datatype> type;  // held, so that no other can have its address
    DeviceMemory words;
    Bytes measures;
  };
  struct Spare {
    std::byte* address;
    Bytes size;
  };

  explicit Device(weft_device* handle) : handle_(handle) {}

  Queue take_queue();
  std::shared_ptr<const FlatType> flat_type(const Datatype& type);
  std::byte* take_memory(Bytes size);
  void give_back(Spare spare);
  void release_spares(Bytes most_kept);

  weft_device* handle_;
  std::mutex mutex_;
  std::vector<Queue> queues_;
  std::vector<std::shared_ptr<const FlatType>> types_;  // the latest used is last
  std::vector<Spare> spares_;                           // likewise
  Bytes spare_bytes_ = 0;
};

// Shuttle is one of a device's queues, with some pinned memory, on loan for one piece of work at a time.
class Shuttle {
 public:
  // A bus moves this much in about twice the time that it takes to start a copy.
  static constexpr Bytes room = 256 << 10;

  explicit Shuttle(Device& device) : device_(device), queue_(device.take_queue()) {}
  Shuttle(const Shuttle&) = delete;
  ~Shuttle();

  Buffer pinned();
  // Both wait for the work before them. The buffers are as weft_copy allows.
  void start_copy(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length);
  void start_combining(const weft_reduction& reduction, const Buffer& out, const Buffer& left, const Buffer& right);
  void wait();

 private:
  Device& device_;
  Device::Queue queue_;
  bool started_ = false;
  std::shared_ptr<const Device::FlatType> types_[2];
};

}  // namespace weft
