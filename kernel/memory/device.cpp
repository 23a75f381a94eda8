#include "kernel/memory/device.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "kernel/control/job.hpp"
#include "kernel/datatype/flat_form.hpp"
#include "kernel/datatype/pass.hpp"
#include "kernel/host/host.hpp"
#include "kernel/memory/whereabouts.hpp"

namespace weft {
namespace {

// Freeing memory waits for the whole device, so the sizes in use are kept. This is a few rounds of a long message.
constexpr Bytes most_spare_bytes = 256 << 20;
constexpr Bytes smallest_piece = 4 << 10;
constexpr Bytes largest_rounded_piece = 32 << 20;
// The faces, edges and corners of a halo in three dimensions, to send and to receive.
constexpr std::size_t most_flat_types = 64;
constexpr Bytes widest_granule = 16;

[[noreturn]] void give_up(std::string_view attempt) {
  abort_job(MPI_ERR_OTHER, fmt::format("cannot {}: {}", attempt, take_plugin_explanation()));
}

template <class T>
T* needed(T* made, std::string_view attempt) {
  if (made == nullptr) give_up(attempt);
  return made;
}

Bytes piece_for(Bytes size) {
  if (size > largest_rounded_piece) return (size + largest_rounded_piece - 1) & -largest_rounded_piece;
  return static_cast<Bytes>(std::bit_ceil<std::uint64_t>(std::max(size, smallest_piece)));
}

}  // namespace

DeviceMemory::DeviceMemory(Device& device, Bytes size)
    : device_(&device), address_(device.take_memory(piece_for(size))), size_(size) {}

DeviceMemory& DeviceMemory::operator=(DeviceMemory&& other) noexcept {
  std::swap(device_, other.device_);
  std::swap(address_, other.address_);
  std::swap(size_, other.size_);
  return *this;
}

DeviceMemory::~DeviceMemory() {
  if (address_ != nullptr) device_->give_back({address_, piece_for(size_)});
}

Device& Device::of(const Buffer& buffer) {
  static constinit std::mutex listing;
  static auto& devices = *new std::map<weft_device*, Device*>;
  const Bytes lowest = buffer.layout() != nullptr ? buffer.layout()->true_lower_bound() : 0;
  weft_device* const handle = needed(memory_calls().device_at(pointer_to(address_of(buffer.address()) + lowest)),
                                     "find the device of a buffer");
  const std::lock_guard lock(listing);
  Device*& device = devices[handle];
  if (device == nullptr) device = new Device(handle);
  return *device;
}

Device::Queue Device::take_queue() {
  std::unique_lock lock(mutex_);
  if (queues_.empty()) {
    lock.unlock();
    return {needed(memory_calls().open_queue(handle_), "open a queue on the device")};
  }
  const Queue queue = queues_.back();
  queues_.pop_back();
  return queue;
}

std::byte* Device::take_memory(Bytes size) {
  {
    const std::lock_guard lock(mutex_);
    const auto spare = std::ranges::find(spares_.rbegin(), spares_.rend(), size, &Spare::size);
    if (spare != spares_.rend()) {
      std::byte* const address = spare->address;
      spares_.erase(std::next(spare).base());
      spare_bytes_ -= size;
      return address;
    }
  }
  if (void* const memory = memory_calls().allocate(handle_, size)) return static_cast<std::byte*>(memory);
  release_spares(0);
  return static_cast<std::byte*>(memory_calls().allocate(handle_, size));
}

void Device::give_back(Spare spare) {
  if (spare.size > most_spare_bytes) return memory_calls().release(handle_, spare.address);
  {
    const std::lock_guard lock(mutex_);
    spares_.push_back(spare);
    spare_bytes_ += spare.size;
  }
  release_spares(most_spare_bytes);
}

void Device::release_spares(Bytes most_kept) {
  for (std::unique_lock lock(mutex_); spare_bytes_ > most_kept; lock.lock()) {
    const Spare oldest = spares_.front();
    spares_.erase(spares_.begin());
    spare_bytes_ -= oldest.size;
    lock.unlock();
    memory_calls().release(handle_, oldest.address);
  }
}

std::shared_ptr<const Device::FlatType> Device::flat_type(const Datatype& type) {
  {
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(types_, &type, [](const auto& flat) { return flat->type.get(); });
    if (known != types_.end()) return *std::rotate(known, std::next(known), types_.end());
  }
  const FlatForm form = flatten(type);
  const auto size = static_cast<Bytes>(std::span(form.words).size_bytes());
  auto made = std::make_shared<const FlatType>(FlatType{&type, DeviceMemory(*this, size), form.measures});
  if (!made->words) give_up("put a datatype on the device");
  copy(made->words.buffer(), {form.words.data(), size}, size);
  std::shared_ptr<const FlatType> oldest;  // its memory is given back once the lock is free
  const std::lock_guard lock(mutex_);
  if (types_.size() == most_flat_types) {
    oldest = std::move(types_.front());
    types_.erase(types_.begin());
  }
  return types_.emplace_back(std::move(made));
}

Shuttle::~Shuttle() {
  wait();
  const std::lock_guard lock(device_.mutex_);
  device_.queues_.push_back(queue_);
}

Buffer Shuttle::pinned() {
  if (queue_.pinned == nullptr) {
    queue_.pinned =
        static_cast<std::byte*>(needed(memory_calls().allocate_pinned(device_.handle_, room), "pin memory"));
  }
  return {queue_.pinned, room};
}

void Shuttle::start_copy(const Buffer& to, Bytes to_offset, const Buffer& from, Bytes from_offset, Bytes length) {
  wait();
  Bytes measures = length | widest_granule;
  const auto end_in = [&](const Buffer& buffer, Bytes offset, std::shared_ptr<const Device::FlatType>& flat) {
    measures |= offset | static_cast<Bytes>(address_of(buffer.address()));
    if (buffer.layout() == nullptr) return weft_copy_end{buffer.address(), offset, nullptr};
    flat = device_.flat_type(*buffer.layout());
    measures |= flat->measures;
    return weft_copy_end{buffer.address(), offset, reinterpret_cast<std::int64_t*>(flat->words.buffer().address())};
  };
  weft_copy copy{end_in(to, to_offset, types_[0]), end_in(from, from_offset, types_[1]), length};
  copy.granule = measures & -measures;
  if (memory_calls().copy(queue_.handle, &copy) != 0) give_up("copy on the device");
  started_ = true;
}

void Shuttle::start_combining(const weft_reduction& reduction, const Buffer& out, const Buffer& left,
                              const Buffer& right) {
  wait();
  if (memory_calls().combine(queue_.handle, &reduction, out.address(), left.address(), right.address(), out.size()) !=
      0) {
    give_up("reduce on the device");
  }
  started_ = true;
}

void Shuttle::wait() {
  if (std::exchange(started_, false) && memory_calls().finish(queue_.handle) != 0)
    give_up("finish the work on the device");
}

}  // namespace weft
