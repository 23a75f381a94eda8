// The entry points that open, describe and change files. A null file is MPI_FILE_NULL.
#pragma once

#include "kernel/api/mpi/file_access.hpp"

namespace weft::mpi {

inline Result<Ref<File>> file_open(Communicator& comm, std::string_view name, int mode, const Info& hints) {
  return File::open(comm, name, mode, hints);
}
Result<> file_close(File& file);
inline Result<> file_delete(std::string_view name, const Info& /*hints*/) { return File::remove(name); }

inline Result<int> file_get_amode(const File& file) { return file.mode(); }
inline Result<Ref<Group>> file_get_group(const File& file) { return Ref<Group>(&file.group()); }
inline Result<Ref<Info>> file_get_info(const File& file) { return file.hints(); }
inline Result<> file_set_info(File& file, const Info& hints) { return file.set_hints(hints); }
inline Result<bool> file_get_atomicity(const File& file) { return file.atomic(); }
inline Result<> file_set_atomicity(File& file, bool atomic) { return file.set_atomic(atomic); }
inline Result<Bytes> file_get_size(const File& file) { return file.file_size(); }
inline Result<> file_set_size(File& file, Bytes size) { return file.resize(size); }
inline Result<> file_preallocate(File& file, Bytes size) { return file.preallocate(size); }
inline Result<> file_sync(File& file) { return file.sync(); }

inline Result<> file_set_view(File& file, Bytes displacement, const Datatype& elementary_type,
                              const Datatype& file_type, std::string_view representation, const Info& hints) {
  return file.set_view(displacement, elementary_type, file_type, representation, hints);
}
Result<> file_get_view(const File& file, Bytes& displacement, Ref<Datatype>& elementary_type, Ref<Datatype>& file_type,
                       std::string& representation);
Result<Bytes> file_get_type_extent(const File& file, const Datatype& type);
inline Result<> register_datarep(std::string_view name, Representation::Converter read, Representation::Converter write,
                                 MPI_Datarep_extent_function* extent, void* state) {
  return add_representation({std::string(name), Representation::Kind::registered, read, write, extent, state});
}

inline Result<> file_seek(File& file, Count offset, int whence) { return file.seek(offset, whence); }
inline Result<> file_seek_shared(File& file, Count offset, int whence) { return file.seek_shared(offset, whence); }
inline Result<Count> file_get_position(const File& file) { return file.position(); }
inline Result<Count> file_get_position_shared(const File& file) { return file.shared_position(); }
inline Result<Bytes> file_get_byte_offset(const File& file, Count offset) { return file.locate(offset); }

Result<Ref<ErrorHandler>> file_create_errhandler(ErrorHandler::Callback callback);
Result<> file_set_errhandler(File* file, ErrorHandler& handler);
Result<Ref<ErrorHandler>> file_get_errhandler(File* file);
Result<> file_call_errhandler(File* file, int code);

}  // namespace weft::mpi
