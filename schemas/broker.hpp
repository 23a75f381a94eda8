// What a rank and its weft-broker say to each other, in texts (ipc/long_text.hpp) on the helper's socket.
//
// A broker does one errand, which its argument names. The first text has the errand's words, each ended by a null.
// An answer begins with a mark. The broker ends when the rank closes the socket, unless this page says otherwise.
//
// door ADDRESS TOKEN       Answers with a card. Whoever dials it and shows the token is put through to that socket.
// dial CARD TOKEN          Answers once it has dialled. The socket then stands for the one behind the door.
// publish NAME FOLDER PORT Answers once the name is taken, and tells the port to those who look it up. Other hosts find
//                          it through a file in the folder, if there is one.
// lookup NAME FOLDER       Answers with the port.
// spawn AGENT COMMAND...   Runs an mpiexec, and answers only if that ends before the rank's next text has come. With
//                          that text the job is the concern of the agent, if there is one, and outlives the socket.
#pragma once

namespace weft::broker {

constexpr char success = '+';
constexpr char failure = '-';

}  // namespace weft::broker
