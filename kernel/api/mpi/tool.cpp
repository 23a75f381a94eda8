#include "kernel/api/mpi/tool.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "kernel/control/setting_registry.hpp"
#include "kernel/control/warning.hpp"

namespace weft::mpi {
namespace {

struct Variable {
  const Setting* setting = nullptr;
  int count = 0;  // the elements that the program was told to make room for
};

struct Interface {
  std::mutex mutex;
  int users = 0;
  std::uintptr_t last_handle = 4096;  // clear of the standard's constants; never reused, so a stale handle is caught
  std::map<MPI_T_cvar_handle, Variable> variables;
  std::set<MPI_T_pvar_session> sessions;
};

Interface& interface() {
  static auto& instance = *new Interface;
  return instance;
}

using Lock = std::unique_lock<std::mutex>;

Result<Lock> lock_initialized() {
  Lock lock(interface().mutex);
  if (interface().users == 0) return Error{MPI_T_ERR_NOT_INITIALIZED};
  return lock;
}

MPI_T_enum flag_enumeration() { return reinterpret_cast<MPI_T_enum>(1); }

Result<std::span<const Setting>> listed_settings() {
  WEFT_TRY(lock_initialized());
  return all_settings();
}

Result<const Setting*> setting_at(int index) {
  const auto settings = WEFT_TRY(listed_settings());
  if (index < 0 || index >= std::ssize(settings)) return Error{MPI_T_ERR_INVALID_INDEX};
  return &settings[index];
}

Result<Variable> variable_for(MPI_T_cvar_handle handle, const void* value) {
  const Lock lock = WEFT_TRY(lock_initialized());
  const auto found = interface().variables.find(handle);
  if (found == interface().variables.end()) return Error{MPI_T_ERR_INVALID_HANDLE};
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

Result<> check_enumeration(MPI_T_enum enumeration) {
  return t_answer(enumeration == flag_enumeration() ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE);
}

struct Category {
  std::string name;
  std::vector<int> members;
};

Result<std::vector<Category>> categories() {
  std::vector<Category> list;
  int index = 0;
  for (const Setting& setting : WEFT_TRY(listed_settings())) {
    const auto found = std::ranges::find(list, setting.owner, &Category::name);
    (found != list.end() ? *found : list.emplace_back(Category{setting.owner})).members.push_back(index++);
  }
  return list;
}

Result<Category> category_at(int index) {
  const std::vector<Category> list = WEFT_TRY(categories());
  if (index < 0 || index >= std::ssize(list)) return Error{MPI_T_ERR_INVALID_INDEX};
  return list[index];
}

Result<> index_of(const auto& list, std::string_view name, int& index) {
  const auto found = std::ranges::find_if(list, [&](const auto& item) { return item.name == name; });
  if (found == list.end()) return Error{MPI_T_ERR_INVALID_NAME};
  index = static_cast<int>(found - list.begin());
  return {};
}

}  // namespace

Result<> t_init_thread(int required, int& provided) {
  if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED && required != MPI_THREAD_SERIALIZED &&
      required != MPI_THREAD_MULTIPLE) {
    return Error{MPI_T_ERR_INVALID};
  }
  if (!all_settings()) {
    warn_for_job(last_failure());  // no handler runs for these calls, so nothing else would show the reason
    return Error{MPI_T_ERR_CANNOT_INIT};
  }
  const Lock lock(interface().mutex);
  ++interface().users;
  provided = required;
  return {};
}

Result<> t_finalize() {
  const Lock lock = WEFT_TRY(lock_initialized());
  if (--interface().users == 0) {
    interface().variables.clear();
    interface().sessions.clear();
  }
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
  enumeration = setting.type == SettingType::flag ? flag_enumeration() : MPI_T_ENUM_NULL;
  binding = MPI_T_BIND_NO_OBJECT;
  scope = is_changeable(setting) ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_READONLY;
  return {};
}

Result<> t_cvar_handle_alloc(int index, void* /*object*/, MPI_T_cvar_handle& handle, int& count) {
  const Setting* const setting = WEFT_TRY(setting_at(index));
  count =
      setting->type == SettingType::text ? std::max(PATH_MAX, static_cast<int>(snapshot(*setting).text.size()) + 1) : 1;
  const Lock lock = WEFT_TRY(lock_initialized());
  handle = reinterpret_cast<MPI_T_cvar_handle>(++interface().last_handle);
  interface().variables[handle] = {setting, count};
  return {};
}

Result<> t_cvar_handle_free(MPI_T_cvar_handle& handle) {
  const Lock lock = WEFT_TRY(lock_initialized());
  if (interface().variables.erase(handle) == 0) return Error{MPI_T_ERR_INVALID_HANDLE};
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
  WEFT_TRY(check_enumeration(enumeration));
  count = 2;
  name = type_name(SettingType::flag);
  return {};
}

Result<> t_enum_get_item(MPI_T_enum enumeration, int index, int& value, std::string& name) {
  WEFT_TRY(check_enumeration(enumeration));
  if (index != 0 && index != 1) return Error{MPI_T_ERR_INVALID_INDEX};
  value = index;
  name = spell(SettingType::flag, value);
  return {};
}

Result<> t_category_get_num(int& count) {
  count = static_cast<int>(WEFT_TRY(categories()).size());
  return {};
}

// The categories never change.
Result<> t_category_changed(int& stamp) { return t_count_none(stamp); }

Result<> t_category_get_index(std::string_view name, int& index) {
  return index_of(WEFT_TRY(categories()), name, index);
}

Result<> t_category_get_info(int index, std::string& name, std::string& description, int& control_variables,
                             int& performance_variables, int& categories) {
  const Category category = WEFT_TRY(category_at(index));
  name = category.name;
  description = index == 0 ? "The settings of the kernel" : "The settings of the plugin " + name;
  control_variables = static_cast<int>(category.members.size());
  performance_variables = categories = 0;
  return {};
}

Result<> t_category_get_cvars(int index, std::span<int> members) {
  const Category category = WEFT_TRY(category_at(index));
  std::copy_n(category.members.begin(), std::min(members.size(), category.members.size()), members.begin());
  return {};
}

Result<> t_category_get_no_members(int index, std::span<int> /*members*/) { return t_category_get_cvars(index, {}); }

Result<> t_category_get_num_events(int index, int& count) {
  WEFT_TRY(category_at(index));
  return t_count_none(count);
}

Result<> t_pvar_session_create(MPI_T_pvar_session& session) {
  const Lock lock = WEFT_TRY(lock_initialized());
  session = reinterpret_cast<MPI_T_pvar_session>(++interface().last_handle);
  interface().sessions.insert(session);
  return {};
}

Result<> t_pvar_session_free(MPI_T_pvar_session& session) {
  const Lock lock = WEFT_TRY(lock_initialized());
  if (interface().sessions.erase(session) == 0) return Error{MPI_T_ERR_INVALID_SESSION};
  session = MPI_T_PVAR_SESSION_NULL;
  return {};
}

Result<> t_count_none(int& count) {
  WEFT_TRY(lock_initialized());
  count = 0;
  return {};
}

Result<> t_pvar_act_on_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return t_answer(handle == MPI_T_PVAR_ALL_HANDLES ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE, session);
}

Result<> t_answer(int code) {
  WEFT_TRY(lock_initialized());
  return Error{code};
}

Result<> t_answer(int code, MPI_T_pvar_session session) {
  const Lock lock = WEFT_TRY(lock_initialized());
  return Error{interface().sessions.contains(session) ? code : MPI_T_ERR_INVALID_SESSION};
}

}  // namespace weft::mpi
