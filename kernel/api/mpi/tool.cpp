#include "kernel/api/mpi/tool.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "kernel/api/mpi/tool_interface.hpp"
#include "kernel/control/setting_registry.hpp"
#include "kernel/control/warning.hpp"

namespace weft::mpi {
namespace {

struct Variable {
  const Setting* setting = nullptr;
  int count = 0;  // the elements that the program was told to make room for
};

using tool::index_of;
using tool::listed_settings;
using tool::Lock;

// Guarded by a Lock.
constinit std::mutex mutex;
constinit int users = 0;
constinit std::uintptr_t last_handle = 4096;

std::map<MPI_T_cvar_handle, Variable>& variables(const Lock& /*lock*/) {
  static auto& variables = *new std::map<MPI_T_cvar_handle, Variable>;
  return variables;
}

Result<const Setting*> setting_at(int index) { return tool::item_at(WEFT_TRY(listed_settings()), index); }

Result<Variable> variable_for(MPI_T_cvar_handle handle, const void* value) {
  const Lock lock;
  WEFT_TRY(lock.check_initialized());
  const auto found = variables(lock).find(handle);
  if (found == variables(lock).end()) return Error{MPI_T_ERR_INVALID_HANDLE};
  if (value == nullptr) return Error{MPI_T_ERR_INVALID};
  return found->second;
}

Result<std::string> spelling_of(const Variable& variable, const void* value) {
  switch (variable.setting->type) {
    case SettingType::flag: return std::to_string(*static_cast<const int*>(value));
    case SettingType::text: {
      const auto* const text = static_cast<const char*>(value);
      if (strnlen(text, variable.count) == static_cast<std::size_t>(variable.count)) return Error{MPI_T_ERR_INVALID};
      return std::string(text);
    }
    default: return std::to_string(*static_cast<const MPI_Count*>(value));
  }
}

// The value of an item is its place.
struct Items {
  std::string name;
  std::vector<std::string> items;
};

Result<Items> items_of(MPI_T_enum enumeration) {
  using enum tool::Enumeration;
  WEFT_TRY(tool::check_initialized());
  if (enumeration == tool::handle_of(flag)) {
    return Items{std::string(type_name(SettingType::flag)), {spell(SettingType::flag, 0), spell(SettingType::flag, 1)}};
  }
  if (enumeration == tool::handle_of(message_elements)) return Items{"message_elements", {"peer", "tag", "bytes"}};
  if (enumeration == tool::handle_of(link_elements)) return Items{"link_elements", {"peer"}};
  return Error{MPI_T_ERR_INVALID_HANDLE};
}

}  // namespace

Lock::Lock() : guard_(mutex) {}

Result<> Lock::check_initialized() const { return Error{users > 0 ? MPI_SUCCESS : MPI_T_ERR_NOT_INITIALIZED}; }

std::uintptr_t Lock::next_number() { return ++last_handle; }

Result<Communicator*> tool::bound_communicator(const void* object) {
  if (object == nullptr) return Error{MPI_T_ERR_INVALID};
  Communicator* const found =
      communicators.find(reinterpret_cast<std::uintptr_t>(*static_cast<const MPI_Comm*>(object)));
  if (found == nullptr) return Error{MPI_T_ERR_INVALID_HANDLE};
  return found;
}

Result<> t_init_thread(int required, int& provided) {
  if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED && required != MPI_THREAD_SERIALIZED &&
      required != MPI_THREAD_MULTIPLE) {
    return Error{MPI_T_ERR_INVALID};
  }
  if (!all_settings()) {
    warn_for_job(last_failure());  // no handler runs for these calls, so nothing else would show the reason
    return Error{MPI_T_ERR_CANNOT_INIT};
  }
  const Lock lock;
  ++users;
  provided = required;
  return {};
}

Result<> t_finalize() {
  {
    const Lock lock;
    WEFT_TRY(lock.check_initialized());
    if (--users > 0) return {};
    variables(lock).clear();
    tool::free_sessions(lock);
    tool::free_registrations(lock);
  }
  deliver_events(MPI_T_CB_REQUIRE_NONE);
  return {};
}

Result<> t_cvar_get_num(int& count) {
  count = static_cast<int>(WEFT_TRY(listed_settings()).size());
  return {};
}

Result<> t_cvar_get_index(std::string_view name, int& index) {
  return index_of(WEFT_TRY(listed_settings()), name, index);
}

Result<> t_cvar_get_info(int index, std::string& name, int& verbosity, MPI_Datatype& datatype, MPI_T_enum& enumeration,
                         std::string& description, int& binding, int& scope) {
  const Setting& setting = *WEFT_TRY(setting_at(index));
  name = setting.name;
  description = setting.help;
  verbosity = setting.type == SettingType::size ? MPI_T_VERBOSITY_TUNER_BASIC : MPI_T_VERBOSITY_USER_BASIC;
  datatype = setting.type == SettingType::flag ? MPI_INT : setting.type == SettingType::text ? MPI_CHAR : MPI_COUNT;
  enumeration = setting.type == SettingType::flag ? tool::handle_of(tool::Enumeration::flag) : MPI_T_ENUM_NULL;
  binding = MPI_T_BIND_NO_OBJECT;
  // A variable's scope must never change, so it is that of the time when a tool first asks.
  static const bool fixed = settings_are_fixed();
  scope = is_changeable(setting) && !fixed ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_READONLY;
  return {};
}

Result<> t_cvar_handle_alloc(int index, void* /*object*/, MPI_T_cvar_handle& handle, int& count) {
  const Setting* const setting = WEFT_TRY(setting_at(index));
  count =
      setting->type == SettingType::text ? std::max(PATH_MAX, static_cast<int>(snapshot(*setting).text.size()) + 1) : 1;
  const Lock lock;
  WEFT_TRY(lock.check_initialized());
  handle = lock.new_handle<MPI_T_cvar_handle>();
  variables(lock)[handle] = {setting, count};
  return {};
}

Result<> t_cvar_handle_free(MPI_T_cvar_handle& handle) {
  const Lock lock;
  WEFT_TRY(lock.check_initialized());
  if (variables(lock).erase(handle) == 0) return Error{MPI_T_ERR_INVALID_HANDLE};
  handle = MPI_T_CVAR_HANDLE_NULL;
  return {};
}

Result<> t_cvar_read(MPI_T_cvar_handle handle, void* value) {
  const Variable variable = WEFT_TRY(variable_for(handle, value));
  const Setting setting = snapshot(*variable.setting);
  switch (setting.type) {
    case SettingType::flag: *static_cast<int*>(value) = static_cast<int>(setting.number); break;
    case SettingType::text: {
      auto* const text = static_cast<char*>(value);
      text[setting.text.copy(text, variable.count - 1)] = '\0';
      break;
    }
    default: *static_cast<MPI_Count*>(value) = setting.number;
  }
  return {};
}

Result<> t_cvar_write(MPI_T_cvar_handle handle, const void* value) {
  const Variable variable = WEFT_TRY(variable_for(handle, value));
  const Result<> changed = change_setting(*variable.setting, WEFT_TRY(spelling_of(variable, value)), "MPI_T");
  if (changed) return {};
  return Error{changed.error().code == MPI_ERR_READ_ONLY ? MPI_T_ERR_CVAR_SET_NEVER : MPI_T_ERR_INVALID};
}

Result<> t_enum_get_info(MPI_T_enum enumeration, int& count, std::string& name) {
  const Items found = WEFT_TRY(items_of(enumeration));
  count = static_cast<int>(found.items.size());
  name = found.name;
  return {};
}

Result<> t_enum_get_item(MPI_T_enum enumeration, int index, int& value, std::string& name) {
  const Items found = WEFT_TRY(items_of(enumeration));
  name = *WEFT_TRY(tool::item_at(std::span(found.items), index));
  value = index;
  return {};
}

}  // namespace weft::mpi
