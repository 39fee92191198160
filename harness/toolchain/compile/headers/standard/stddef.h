#pragma once

typedef decltype(sizeof 0) size_t;
// Some hipRTC releases have their own `ptrdiff_t`, which is this type too.
typedef decltype((char*)0 - (char*)0) ptrdiff_t;

#ifndef NULL
#define NULL nullptr
#endif
#if !defined(offsetof) && defined(__clang__)
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
