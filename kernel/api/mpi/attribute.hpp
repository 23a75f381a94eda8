// The entry points for the attributes and names of communicators and datatypes.
#pragma once

#include <string>
#include <string_view>

#include "kernel/object/attributes.hpp"

namespace weft {

class Communicator;
class Datatype;

namespace mpi {

Result<int> comm_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state);
Result<> comm_free_keyval(int& keyval);
Result<> comm_set_attr(Communicator& comm, int keyval, void* value);
Result<> comm_get_attr(Communicator& comm, int keyval, void*& value, int& found);
Result<> comm_delete_attr(Communicator& comm, int keyval);

Result<int> type_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state);
Result<> type_free_keyval(int& keyval);
Result<> type_set_attr(Datatype& type, int keyval, void* value);
Result<> type_get_attr(Datatype& type, int keyval, void*& value, int& found);
Result<> type_delete_attr(Datatype& type, int keyval);

// The null handles have names too.
Result<std::string> comm_get_name(Communicator* comm);
Result<std::string> type_get_name(Datatype* type);
Result<> comm_set_name(Communicator& comm, std::string_view name);
Result<> type_set_name(Datatype& type, std::string_view name);

}  // namespace mpi
}  // namespace weft
