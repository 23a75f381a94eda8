// The entry points for the attributes and names of communicators, datatypes and windows.
#pragma once

#include <string>
#include <string_view>

#include "kernel/object/attributes.hpp"

namespace weft {

class Communicator;
class Datatype;
class Window;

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

Result<int> win_create_keyval(CopyAttribute on_copy, DeleteAttribute on_delete, void* state);
Result<> win_free_keyval(int& keyval);
Result<> win_set_attr(Window& window, int keyval, void* value);
Result<> win_get_attr(Window& window, int keyval, void*& value, int& found);
Result<> win_delete_attr(Window& window, int keyval);

// The null handles have names too.
Result<std::string> comm_get_name(Communicator* comm);
Result<std::string> type_get_name(Datatype* type);
Result<std::string> win_get_name(Window* window);
Result<> comm_set_name(Communicator& comm, std::string_view name);
Result<> type_set_name(Datatype& type, std::string_view name);
Result<> win_set_name(Window& window, std::string_view name);

}  // namespace mpi
}  // namespace weft
