// The entry points for performance variables.
#include <map>
#include <optional>

#include "kernel/api/mpi/tool.hpp"
#include "kernel/api/mpi/tool_interface.hpp"

namespace weft::mpi {
namespace {

using tool::Lock;

class Reading {
 public:
  Reading(const PerformanceVariable& variable, std::optional<Context> context)
      : variable_(variable), context_(context) {}

  const PerformanceVariable& variable() const { return variable_; }

  std::uint64_t value() const { return variable_.is_continuous() || observer_ ? offset_ + total() : offset_; }
  void add(std::uint64_t amount) { offset_ += amount; }
  void reset() { add(-value()); }

  void start() {
    if (observer_) return;
    observer_.emplace();
    offset_ -= total();
  }
  void stop() {
    offset_ = value();
    observer_.reset();
  }

 private:
  std::uint64_t total() const { return variable_.read(context_); }

  const PerformanceVariable& variable_;
  std::optional<Context> context_;
  std::optional<Observer> observer_;  // while it is started
  std::uint64_t offset_ = 0;          // modulo 2^64
};

using Session = std::map<MPI_T_pvar_handle, Reading>;

std::map<MPI_T_pvar_session, Session>& sessions(const Lock& /*lock*/) {
  static auto& sessions = *new std::map<MPI_T_pvar_session, Session>;
  return sessions;
}

Result<Session*> find(const Lock& lock, MPI_T_pvar_session handle) {
  WEFT_TRY(lock.check_initialized());
  const auto found = sessions(lock).find(handle);
  if (found == sessions(lock).end()) return Error{MPI_T_ERR_INVALID_SESSION};
  return &found->second;
}

Result<Reading*> find(const Lock& lock, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  Session& readings = *WEFT_TRY(find(lock, session));
  const auto found = readings.find(handle);
  if (found == readings.end()) return Error{MPI_T_ERR_INVALID_HANDLE};
  return &found->second;
}

// A continuous variable gives `refusal` if it is named, and is passed over among all.
Result<> act(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void (Reading::*action)(), int refusal) {
  const Lock lock;
  if (handle == MPI_T_PVAR_ALL_HANDLES) {
    for (auto& [each, reading] : *WEFT_TRY(find(lock, session))) {
      if (!reading.variable().is_continuous()) (reading.*action)();
    }
    return {};
  }
  Reading& reading = *WEFT_TRY(find(lock, session, handle));
  if (reading.variable().is_continuous()) return Error{refusal};
  (reading.*action)();
  return {};
}

enum class Access : bool { read, change };

Result<Reading*> find_to(Access access, const Lock& lock, MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                         const void* buffer) {
  Reading* const reading = WEFT_TRY(find(lock, session, handle));
  if (buffer == nullptr) return Error{MPI_T_ERR_INVALID};
  if (access == Access::change && reading->variable().is_continuous()) return Error{MPI_T_ERR_PVAR_NO_WRITE};
  return reading;
}

MPI_Datatype type_of(const PerformanceVariable& variable) {
  if (variable.kind == MPI_T_PVAR_CLASS_STATE) return MPI_INT;
  return variable.kind == MPI_T_PVAR_CLASS_TIMER ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG;
}

// Gives the value that it has stored.
std::uint64_t store(const Reading& reading, void* buffer) {
  const std::uint64_t value = reading.value();
  const MPI_Datatype type = type_of(reading.variable());
  if (type == MPI_INT) *static_cast<int*>(buffer) = static_cast<int>(value);
  if (type == MPI_DOUBLE) *static_cast<double*>(buffer) = static_cast<double>(value) / ipc::second;
  if (type == MPI_UNSIGNED_LONG_LONG) *static_cast<unsigned long long*>(buffer) = value;
  return value;
}

}  // namespace

void tool::free_sessions(const Lock& lock) { sessions(lock).clear(); }

Result<> t_pvar_get_num(int& count) {
  WEFT_TRY(tool::check_initialized());
  count = static_cast<int>(performance_variables().size());
  return {};
}

Result<> t_pvar_get_index(std::string_view name, int kind, int& index) {
  int found = 0;
  WEFT_TRY(tool::index_of(performance_variables(), name, found));
  if (performance_variables()[found].kind != kind) return Error{MPI_T_ERR_INVALID_NAME};
  index = found;
  return {};
}

Result<> t_pvar_get_info(int index, std::string& name, int& verbosity, int& kind, MPI_Datatype& datatype,
                         MPI_T_enum& enumeration, std::string& description, int& binding, int& read_only,
                         int& continuous, int& atomic) {
  const PerformanceVariable& variable = *WEFT_TRY(tool::item_at(performance_variables(), index));
  name = variable.name;
  description = variable.description;
  verbosity = variable.subject == Subject::links ? MPI_T_VERBOSITY_TUNER_BASIC : MPI_T_VERBOSITY_USER_BASIC;
  kind = variable.kind;
  datatype = type_of(variable);
  enumeration = kind == MPI_T_PVAR_CLASS_STATE ? tool::handle_of(tool::Enumeration::flag) : MPI_T_ENUM_NULL;
  binding = variable.of_communicator ? MPI_T_BIND_MPI_COMM : MPI_T_BIND_NO_OBJECT;
  read_only = continuous = variable.is_continuous() ? 1 : 0;
  atomic = 1 - read_only;
  return {};
}

Result<> t_pvar_session_create(MPI_T_pvar_session& session) {
  const Lock lock;
  WEFT_TRY(lock.check_initialized());
  session = lock.new_handle<MPI_T_pvar_session>();
  sessions(lock)[session];
  return {};
}

Result<> t_pvar_session_free(MPI_T_pvar_session& session) {
  const Lock lock;
  WEFT_TRY(find(lock, session));
  sessions(lock).erase(std::exchange(session, MPI_T_PVAR_SESSION_NULL));
  return {};
}

Result<> t_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* object, MPI_T_pvar_handle& handle,
                             int& count) {
  const PerformanceVariable& variable = *WEFT_TRY(tool::item_at(performance_variables(), index));
  std::optional<Context> context;
  if (variable.of_communicator) context = WEFT_TRY(tool::bound_communicator(object))->context();
  const Lock lock;
  Session& readings = *WEFT_TRY(find(lock, session));
  handle = lock.new_handle<MPI_T_pvar_handle>();
  readings.try_emplace(handle, variable, context);
  count = 1;
  return {};
}

Result<> t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle& handle) {
  const Lock lock;
  if (WEFT_TRY(find(lock, session))->erase(handle) == 0) return Error{MPI_T_ERR_INVALID_HANDLE};
  handle = MPI_T_PVAR_HANDLE_NULL;
  return {};
}

Result<> t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return act(session, handle, &Reading::start, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

Result<> t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return act(session, handle, &Reading::stop, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

Result<> t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  return act(session, handle, &Reading::reset, MPI_T_ERR_PVAR_NO_WRITE);
}

Result<> t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
  const Lock lock;
  store(*WEFT_TRY(find_to(Access::read, lock, session, handle, value)), value);
  return {};
}

Result<> t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
  const Lock lock;
  Reading& reading = *WEFT_TRY(find_to(Access::change, lock, session, handle, value));
  reading.add(-store(reading, value));
  return {};
}

Result<> t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value) {
  const Lock lock;
  Reading& reading = *WEFT_TRY(find_to(Access::change, lock, session, handle, value));
  std::uint64_t written = 0;
  if (type_of(reading.variable()) == MPI_DOUBLE) {
    const double nanoseconds = *static_cast<const double*>(value) * ipc::second;
    if (!(nanoseconds >= 0 && nanoseconds < 0x1p64)) return Error{MPI_T_ERR_INVALID};
    written = static_cast<std::uint64_t>(nanoseconds);
  } else {
    written = *static_cast<const unsigned long long*>(value);
  }
  reading.add(written - reading.value());
  return {};
}

}  // namespace weft::mpi
