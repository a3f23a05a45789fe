#pragma once

// Before a function of plain loops: compiles it for AVX2 and POPCNT as well, and picks a form when the program starts.
#if defined(__x86_64__) && !defined(__clang__)
#define CROPMAP_WIDE [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define CROPMAP_WIDE
#endif
