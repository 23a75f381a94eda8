// Keeps what the program has printed from being lost in its own buffers when the job ends suddenly.
#pragma once

namespace weft {

// Makes stdout pass on each line, as on a terminal, unless the program has chosen its buffering itself.
void buffer_output_by_line();
// Writes out C's streams and std::cout. The process must end next.
void flush_output_for_exit();
// Waits a little while the standard output or error is a pipe that still holds something.
void wait_for_output_to_be_read();

}  // namespace weft
