// The tables through which plugins use the kernel's datatypes, heap, messages and requests.
#pragma once

#include "schemas/active_messages.h"
#include "schemas/heap.h"
#include "schemas/remote_memory.h"
#include "schemas/teams.h"

namespace weft {

extern const weft_active_services active_services;
extern const weft_heap_services heap_services;
extern const weft_remote_memory_services remote_memory_services;
extern const weft_datatype_services datatype_services;
extern const weft_team_services team_services;

}  // namespace weft
