// The entry points for events and their one source.
#include <array>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <limits>
#include <map>
#include <vector>

#include "kernel/api/mpi/tool.hpp"
#include "kernel/api/mpi/tool_interface.hpp"

namespace weft::mpi {
namespace {

using tool::EventType;
using tool::Lock;

constexpr std::string_view capacity_key = "capacity";

constexpr auto types = std::to_array<EventType>({
    {"message_sent", Subject::messaging, "A point-to-point message has begun to leave"},
    {"message_arrived", Subject::messaging, "The envelope of a point-to-point message has arrived"},
    {"message_unexpected", Subject::messaging, "A point-to-point message has arrived before its receive"},
    {"link_broken", Subject::links, "The connection of a link has broken"},
});

struct Element {
  MPI_Datatype type;
  std::size_t offset;
  std::size_t size;
};

std::vector<Element> elements_of(const EventType& type) {
  const Element peer{MPI_INT, offsetof(EventData, peer), sizeof(int)};
  if (type.subject == Subject::links) return {peer};
  return {peer,
          {MPI_INT, offsetof(EventData, tag), sizeof(int)},
          {MPI_COUNT, offsetof(EventData, bytes), sizeof(MPI_Count)}};
}

using Registrations = std::map<MPI_T_event_registration, std::shared_ptr<Subscription>>;

Registrations& registrations(const Lock& /*lock*/) {
  static auto& registrations = *new Registrations;
  return registrations;
}

Result<std::shared_ptr<Subscription>> find(MPI_T_event_registration handle) {
  const Lock lock;
  WEFT_TRY(lock.check_initialized());
  const auto found = registrations(lock).find(handle);
  if (found == registrations(lock).end()) return Error{MPI_T_ERR_INVALID_HANDLE};
  return found->second;
}

Result<std::size_t> level_of(MPI_T_cb_safety safety) {
  const auto* const found = std::ranges::find(Subscription::safeties, safety);
  if (found == Subscription::safeties.end()) return Error{MPI_T_ERR_INVALID};
  return static_cast<std::size_t>(found - Subscription::safeties.begin());
}

// A hint that makes no sense is ignored.
void apply(const Info& hints, Subscription& subscription) {
  const std::string text = hints.get(capacity_key).value_or("");
  std::size_t capacity = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), capacity).ec == std::errc()) {
    subscription.set_capacity(capacity);
  }
}

Result<const Event*> find(MPI_T_event_instance instance) {
  if (const Event* const event = event_of(instance)) return event;
  WEFT_TRY(tool::check_initialized());
  return Error{MPI_T_ERR_INVALID_HANDLE};
}

std::vector<Element> elements_of(const Event& event) { return elements_of(types[static_cast<int>(event.kind)]); }

Result<> copy_part(const Event& event, std::size_t offset, std::size_t size, void* buffer) {
  if (buffer == nullptr) return Error{MPI_T_ERR_INVALID};
  std::memcpy(buffer, reinterpret_cast<const std::byte*>(&event.data) + offset, size);
  return {};
}

Result<> check_source(int index) {
  WEFT_TRY(tool::check_initialized());
  return Error{index == 0 ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX};
}

}  // namespace

std::span<const EventType> tool::event_types() { return types; }

void tool::free_registrations(const Lock& lock) {
  for (const auto& [handle, subscription] : std::exchange(registrations(lock), {})) {
    unsubscribe(*subscription, nullptr, nullptr);
  }
}

Result<> t_event_get_num(int& count) {
  WEFT_TRY(tool::check_initialized());
  count = types.size();
  return {};
}

Result<> t_event_get_index(std::string_view name, int& index) { return tool::index_of(types, name, index); }

Result<> t_event_get_info(int index, std::string& name, int& verbosity, MPI_Datatype* datatypes,
                          MPI_Aint* displacements, int& element_count, MPI_T_enum& enumeration, Ref<Info>& info,
                          std::string& description, int& binding) {
  const EventType& type = *WEFT_TRY(tool::item_at(tool::event_types(), index));
  const bool of_links = type.subject == Subject::links;
  const std::vector<Element> elements = elements_of(type);
  const int room = std::exchange(element_count, static_cast<int>(elements.size()));
  for (int at = 0; at < std::min(room, element_count); ++at) {
    if (datatypes != nullptr) datatypes[at] = elements[at].type;
    if (displacements != nullptr) displacements[at] = static_cast<MPI_Aint>(elements[at].offset);
  }
  name = type.name;
  description = type.description;
  verbosity = of_links ? MPI_T_VERBOSITY_TUNER_BASIC : MPI_T_VERBOSITY_USER_BASIC;
  enumeration = tool::handle_of(of_links ? tool::Enumeration::link_elements : tool::Enumeration::message_elements);
  info = make<Info>();
  binding = of_links ? MPI_T_BIND_NO_OBJECT : MPI_T_BIND_MPI_COMM;
  return {};
}

Result<> t_event_handle_alloc(int index, void* object, const Info& hints, MPI_T_event_registration& handle) {
  const EventType& type = *WEFT_TRY(tool::item_at(tool::event_types(), index));
  const Communicator* const comm =
      type.subject == Subject::links ? nullptr : WEFT_TRY(tool::bound_communicator(object));
  const Lock lock;
  handle = lock.new_handle<MPI_T_event_registration>();
  const auto subscription = std::make_shared<Subscription>(handle, static_cast<EventKind>(index),
                                                           comm != nullptr ? comm->context() : Context{},
                                                           comm != nullptr ? &comm->peers() : nullptr);
  apply(hints, *subscription);
  subscribe(registrations(lock)[handle] = subscription);
  return {};
}

Result<> t_event_handle_free(MPI_T_event_registration handle, void* state, MPI_T_event_free_cb_function* farewell) {
  unsubscribe(*WEFT_TRY(find(handle)), farewell, state);
  registrations(Lock()).erase(handle);
  deliver_events(MPI_T_CB_REQUIRE_NONE);
  return {};
}

Result<> t_event_handle_set_info(MPI_T_event_registration handle, const Info& hints) {
  apply(hints, *WEFT_TRY(find(handle)));
  return {};
}

Result<> t_event_handle_get_info(MPI_T_event_registration handle, Ref<Info>& info) {
  info = make<Info>();
  info->set(capacity_key, std::to_string(WEFT_TRY(find(handle))->capacity()));
  return {};
}

Result<> t_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety, const Info& /*hints*/,
                                   void* state, MPI_T_event_cb_function* function) {
  const auto subscription = WEFT_TRY(find(handle));
  subscription->set_callback(WEFT_TRY(level_of(safety)), {function, state});
  return {};
}

// Callbacks take no hints.
Result<> t_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, const Info& /*hints*/) {
  WEFT_TRY(find(handle));
  return level_of(safety).error();
}

Result<> t_event_callback_get_info(MPI_T_event_registration handle, MPI_T_cb_safety safety, Ref<Info>& info) {
  info = make<Info>();
  return t_event_callback_set_info(handle, safety, *info);
}

Result<> t_event_set_dropped_handler(MPI_T_event_registration handle, MPI_T_event_dropped_cb_function* function) {
  WEFT_TRY(find(handle))->set_dropped_handler(function);
  return {};
}

Result<> t_event_read(MPI_T_event_instance instance, int index, void* buffer) {
  const Event& event = *WEFT_TRY(find(instance));
  const std::vector<Element> elements = elements_of(event);
  if (index < 0 || index >= std::ssize(elements)) return Error{MPI_T_ERR_INVALID_INDEX};
  return copy_part(event, elements[index].offset, elements[index].size, buffer);
}

Result<> t_event_copy(MPI_T_event_instance instance, void* buffer) {
  const Event& event = *WEFT_TRY(find(instance));
  const Element last = elements_of(event).back();
  return copy_part(event, 0, last.offset + last.size, buffer);
}

Result<> t_event_get_timestamp(MPI_T_event_instance instance, Count& time) {
  time = WEFT_TRY(find(instance))->time;
  return {};
}

Result<> t_event_get_source(MPI_T_event_instance instance, int& source) {
  WEFT_TRY(find(instance));
  source = 0;
  return {};
}

Result<> t_source_get_num(int& count) {
  WEFT_TRY(tool::check_initialized());
  count = 1;
  return {};
}

Result<> t_source_get_info(int index, std::string& name, std::string& description, MPI_T_source_order& order,
                           Count& ticks_per_second, Count& most_ticks, Ref<Info>& info) {
  WEFT_TRY(check_source(index));
  name = "kernel";
  description = "The kernel of this process, on the clock of MPI_Wtime";
  // Callbacks that are safe in fewer places get their events later than others.
  order = MPI_T_SOURCE_UNORDERED;
  ticks_per_second = ipc::second;
  most_ticks = std::numeric_limits<Count>::max();
  info = make<Info>();
  return {};
}

Result<> t_source_get_timestamp(int index, Count& time) {
  WEFT_TRY(check_source(index));
  time = ipc::now();
  return {};
}

}  // namespace weft::mpi
