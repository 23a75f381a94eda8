// Names a function that an exported one jumps to, and whose frame is therefore all that the stack shows of the call.
#pragma once

// It adds no instruction. The name goes in an ELF note, which outlasts stripping and needs no relocation: its owner is
// "Weft", and it holds the distance from itself to the function, and then the name.
#define WEFT_NAME_FRAME(name)                        \
  __asm__(                                           \
      "991: .pushsection .note.weft, \"a\", %note\n" \
      ".balign 4\n"                                  \
      ".long 5, 993f - 992f, 1\n"                    \
      ".asciz \"Weft\"\n"                            \
      ".balign 4\n"                                  \
      "992: .long 991b - .\n"                        \
      ".asciz \"" #name                              \
      "\"\n"                                         \
      "993: .balign 4\n"                             \
      ".popsection")
