#include "kernel/api/mpi/file.hpp"

#include "kernel/api/mpi/error.hpp"
#include "kernel/datatype/type_builder.hpp"

namespace weft::mpi {
namespace {

// The program frees it, unless it is predefined.
Result<Ref<Datatype>> to_give_back(const Datatype& type) {
  return type.permanent() ? Ref<Datatype>(const_cast<Datatype*>(&type)) : TypeBuilder::make_twin(type);
}

ErrorScope& scope_of(File* file) { return file != nullptr ? *file : no_file(); }

}  // namespace

// A close that fails has closed the file too. The program's handle goes stale, but the error is still raised on the
// file.
Result<> file_close(File& file) {
  const Result<> closed = file.close();
  if (!closed) {
    blame(file);
    files.withdraw(file);
  }
  return closed;
}

Result<> file_get_view(const File& file, Bytes& displacement, Ref<Datatype>& elementary_type, Ref<Datatype>& file_type,
                       std::string& representation) {
  const FileView& view = file.view();
  displacement = view.displacement;
  elementary_type = WEFT_TRY(to_give_back(*view.elementary_type));
  file_type = WEFT_TRY(to_give_back(*view.file_type));
  representation = view.representation->name;
  return {};
}

Result<Bytes> file_get_type_extent(const File& file, const Datatype& type) {
  return WEFT_TRY(TypesInFile(*file.view().representation).translate(type))->extent();
}

Result<Ref<ErrorHandler>> file_create_errhandler(ErrorHandler::Callback callback) {
  return make<ErrorHandler>(ObjectKind::file, std::move(callback));
}

Result<> file_set_errhandler(File* file, ErrorHandler& handler) {
  return set_errhandler(ObjectKind::file, scope_of(file), handler);
}

Result<Ref<ErrorHandler>> file_get_errhandler(File* file) { return scope_of(file).error_handler(); }

Result<> file_call_errhandler(File* file, int code) {
  return call_errhandler("MPI_File_call_errhandler", scope_of(file), code);
}

}  // namespace weft::mpi
