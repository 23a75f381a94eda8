// The entry points of the tool information interface. Its control variables are the settings.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernel/error/result.hpp"
#include "kernel/object/info.hpp"
#include "kernel/object/units.hpp"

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

// The kernel and each plugin with settings have a category. Within the kernel's is one for each Subject.
Result<> t_category_get_num(int& count);
Result<> t_category_changed(int& stamp);
Result<> t_category_get_index(std::string_view name, int& index);
Result<> t_category_get_info(int index, std::string& name, std::string& description, int& control_variables,
                             int& performance_variables, int& categories);
Result<> t_category_get_cvars(int index, std::span<int> members);
Result<> t_category_get_pvars(int index, std::span<int> members);
Result<> t_category_get_events(int index, std::span<int> members);
Result<> t_category_get_categories(int index, std::span<int> members);
Result<> t_category_get_num_events(int index, int& count);

Result<> t_pvar_get_num(int& count);
Result<> t_pvar_get_index(std::string_view name, int kind, int& index);
Result<> t_pvar_get_info(int index, std::string& name, int& verbosity, int& kind, MPI_Datatype& datatype,
                         MPI_T_enum& enumeration, std::string& description, int& binding, int& read_only,
                         int& continuous, int& atomic);
Result<> t_pvar_session_create(MPI_T_pvar_session& session);
Result<> t_pvar_session_free(MPI_T_pvar_session& session);
Result<> t_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* object, MPI_T_pvar_handle& handle,
                             int& count);
Result<> t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle& handle);
Result<> t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
Result<> t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
Result<> t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
Result<> t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value);
Result<> t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value);
Result<> t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value);

Result<> t_event_get_num(int& count);
Result<> t_event_get_index(std::string_view name, int& index);
Result<> t_event_get_info(int index, std::string& name, int& verbosity, MPI_Datatype* datatypes,
                          MPI_Aint* displacements, int& element_count, MPI_T_enum& enumeration, Ref<Info>& info,
                          std::string& description, int& binding);
Result<> t_event_handle_alloc(int index, void* object, const Info& hints, MPI_T_event_registration& handle);
Result<> t_event_handle_free(MPI_T_event_registration handle, void* state, MPI_T_event_free_cb_function* farewell);
Result<> t_event_handle_set_info(MPI_T_event_registration handle, const Info& hints);
Result<> t_event_handle_get_info(MPI_T_event_registration handle, Ref<Info>& info);
Result<> t_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, const Info& /*hints*/,
                                   void* state, MPI_T_event_cb_function* function);
Result<> t_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, const Info& /*hints*/);
Result<> t_event_callback_get_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, Ref<Info>& info);
Result<> t_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function* function);
Result<> t_event_read(MPI_T_event_instance instance, int index, void* buffer);
Result<> t_event_copy(MPI_T_event_instance instance, void* buffer);
Result<> t_event_get_timestamp(MPI_T_event_instance instance, Count& time);
Result<> t_event_get_source(MPI_T_event_instance instance, int& source);
Result<> t_source_get_num(int& count);
Result<> t_source_get_info(int index, std::string& name, std::string& description, MPI_T_source_order& order,
                           Count& ticks_per_second, Count& most_ticks, Ref<Info>& info);
Result<> t_source_get_timestamp(int index, Count& time);

}  // namespace weft::mpi
