// Sends in buffered mode, and waits for them to leave.
#pragma once

#include "kernel/datatype/buffer.hpp"
#include "kernel/error/result.hpp"
#include "kernel/messaging/endpoint.hpp"

namespace weft {

// The buffer of the world model.
AttachedBuffer& process_buffer();

// Uses the endpoint's buffer, else its session's, else the process's.
Result<> send_buffered(Endpoint& endpoint, const Buffer& from, Rank to, Tag tag);

// Both cover the messages that are in the buffer now.
Result<> flush(const AttachedBuffer& buffer);
Result<Handle> start_flush(const AttachedBuffer& buffer);

}  // namespace weft
