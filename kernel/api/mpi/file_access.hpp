// The entry points that read and write files. They check their buffers themselves, so that a collective fails on all
// ranks.
#pragma once

#include "kernel/api/mpi/check.hpp"
#include "kernel/file/access.hpp"

namespace weft::mpi {

inline FileData checked(const RawBuffer& data) { return {data.check(), data.address, data.count, data.type}; }

inline Result<> file_read(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_own_pointer, Manner::alone}, status);
}
inline Result<> file_read_all(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_own_pointer, Manner::together}, status);
}
inline Result<> file_read_at(File& file, Count offset, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_offset, Manner::alone, offset}, status);
}
inline Result<> file_read_at_all(File& file, Count offset, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_offset, Manner::together, offset}, status);
}
inline Result<> file_read_shared(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_shared_pointer, Manner::alone}, status);
}
inline Result<> file_read_ordered(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::read, Manner::at_shared_pointer, Manner::together}, status);
}

inline Result<> file_write(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_own_pointer, Manner::alone}, status);
}
inline Result<> file_write_all(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_own_pointer, Manner::together}, status);
}
inline Result<> file_write_at(File& file, Count offset, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_offset, Manner::alone, offset}, status);
}
inline Result<> file_write_at_all(File& file, Count offset, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_offset, Manner::together, offset}, status);
}
inline Result<> file_write_shared(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_shared_pointer, Manner::alone}, status);
}
inline Result<> file_write_ordered(File& file, const RawBuffer& data, Status* status) {
  return FileAccess::perform(file, checked(data), {Manner::write, Manner::at_shared_pointer, Manner::together}, status);
}

inline Result<Handle> file_iread(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::read, Manner::at_own_pointer, Manner::alone});
}
inline Result<Handle> file_iread_all(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::read, Manner::at_own_pointer, Manner::together});
}
inline Result<Handle> file_iread_at(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::read, Manner::at_offset, Manner::alone, offset});
}
inline Result<Handle> file_iread_at_all(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::read, Manner::at_offset, Manner::together, offset});
}
inline Result<Handle> file_iread_shared(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::read, Manner::at_shared_pointer, Manner::alone});
}

inline Result<Handle> file_iwrite(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::write, Manner::at_own_pointer, Manner::alone});
}
inline Result<Handle> file_iwrite_all(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::write, Manner::at_own_pointer, Manner::together});
}
inline Result<Handle> file_iwrite_at(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::write, Manner::at_offset, Manner::alone, offset});
}
inline Result<Handle> file_iwrite_at_all(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::write, Manner::at_offset, Manner::together, offset});
}
inline Result<Handle> file_iwrite_shared(File& file, const RawBuffer& data) {
  return FileAccess::launch(file, checked(data), {Manner::write, Manner::at_shared_pointer, Manner::alone});
}

inline Result<> file_read_all_begin(File& file, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::read, Manner::at_own_pointer, Manner::together});
}
inline Result<> file_read_all_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::read, Manner::at_own_pointer, Manner::together}, status);
}
inline Result<> file_read_at_all_begin(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::read, Manner::at_offset, Manner::together, offset});
}
inline Result<> file_read_at_all_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::read, Manner::at_offset, Manner::together}, status);
}
inline Result<> file_read_ordered_begin(File& file, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::read, Manner::at_shared_pointer, Manner::together});
}
inline Result<> file_read_ordered_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::read, Manner::at_shared_pointer, Manner::together}, status);
}

inline Result<> file_write_all_begin(File& file, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::write, Manner::at_own_pointer, Manner::together});
}
inline Result<> file_write_all_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::write, Manner::at_own_pointer, Manner::together}, status);
}
inline Result<> file_write_at_all_begin(File& file, Count offset, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::write, Manner::at_offset, Manner::together, offset});
}
inline Result<> file_write_at_all_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::write, Manner::at_offset, Manner::together}, status);
}
inline Result<> file_write_ordered_begin(File& file, const RawBuffer& data) {
  return FileAccess::begin(file, checked(data), {Manner::write, Manner::at_shared_pointer, Manner::together});
}
inline Result<> file_write_ordered_end(File& file, const void* /*buffer*/, Status* status) {
  return FileAccess::end(file, {Manner::write, Manner::at_shared_pointer, Manner::together}, status);
}

}  // namespace weft::mpi
