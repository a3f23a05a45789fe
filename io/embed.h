#pragma once

#include <string_view>

// Defines `function` to return the bytes of `file`, a path in the source tree. C++20 has no #embed, so the assembler
// includes it. ccache would not see it change, so a source that uses this must turn ccache off at its top.
#define CROPMAP_EMBED(function, file)                                                                      \
  asm(".pushsection .rodata\n" #function "_bytes: .incbin \"" CROPMAP_SOURCE "/" file "\"\n" #function     \
      "_end:\n.balign 8\n" #function "_size: .quad " #function "_end - " #function "_bytes\n.popsection"); \
  extern "C" [[gnu::visibility("hidden")]] const char function##_bytes;                                    \
  extern "C" [[gnu::visibility("hidden")]] const std::size_t function##_size;                              \
  std::string_view function() { return {&function##_bytes, function##_size}; }
