// The entry points of the tool information interface. Its control variables are the settings.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernel/error/result.hpp"

namespace weft::mpi {

Result<> t_init_thread(int required, int& provided);
Result<> t_finalize();

Result<> t_cvar_get_num(int& count);
Result<> t_cvar_get_index(std::string_view name, int& index);
Result<> t_cvar_get_info(int index, std::string& name, int& verbosity, MPI_Datatype& datatype, MPI_T_enum& enumeration,
                         std::string& description, int& binding, int& scope);
Result<> t_cvar_handle_alloc(int index, void* object, MPI_T_cvar_handle& handle, int& count);
Result<> t_cvar_handle_free(MPI_T_cvar_handle& handle);
Result<> t_cvar_read(MPI_T_cvar_handle handle, void* value);
Result<> t_cvar_write(MPI_T_cvar_handle handle, const void* value);

Result<> t_enum_get_info(MPI_T_enum enumeration, int& count, std::string& name);
Result<> t_enum_get_item(MPI_T_enum enumeration, int index, int& value, std::string& name);

// There is a category for the kernel and one for each plugin with settings. They hold control variables only.
Result<> t_category_get_num(int& count);
Result<> t_category_changed(int& stamp);
Result<> t_category_get_index(std::string_view name, int& index);
Result<> t_category_get_info(int index, std::string& name, std::string& description, int& control_variables,
                             int& performance_variables, int& categories);
Result<> t_category_get_cvars(int index, std::span<int> members);
Result<> t_category_get_no_members(int index, std::span<int> members);
Result<> t_category_get_num_events(int index, int& count);

Result<> t_pvar_session_create(MPI_T_pvar_session& session);
Result<> t_pvar_session_free(MPI_T_pvar_session& session);

// There are no performance variables, events or sources. So a count of them is 0, acting on all of them does nothing,
// and every index, name and handle of one is invalid, whatever else the call is given.
Result<> t_count_none(int& count);
Result<> t_pvar_act_on_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle);

// Gives `code`, unless the interface is not initialized or the session is invalid.
Result<> t_answer(int code);
Result<> t_answer(int code, MPI_T_pvar_session session);

Result<> t_no_index(const auto&... /*arguments*/) { return t_answer(MPI_T_ERR_INVALID_INDEX); }
Result<> t_no_name(const auto&... /*arguments*/) { return t_answer(MPI_T_ERR_INVALID_NAME); }
Result<> t_no_handle(const auto&... /*arguments*/) { return t_answer(MPI_T_ERR_INVALID_HANDLE); }
Result<> t_pvar_no_index(MPI_T_pvar_session session, const auto&... /*arguments*/) {
  return t_answer(MPI_T_ERR_INVALID_INDEX, session);
}
Result<> t_pvar_no_handle(MPI_T_pvar_session session, const auto&... /*arguments*/) {
  return t_answer(MPI_T_ERR_INVALID_HANDLE, session);
}

}  // namespace weft::mpi
