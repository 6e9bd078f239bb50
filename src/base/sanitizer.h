/* Lets AddressSanitizer see into our own allocators. In other builds all of this is nothing. */
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define CHECKS_ADDRESSES 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CHECKS_ADDRESSES 1
#endif
#endif

#ifdef CHECKS_ADDRESSES
#include <sanitizer/asan_interface.h>
#define forbid_memory(start, size) __asan_poison_memory_region(start, size)
#define allow_memory(start, size) __asan_unpoison_memory_region(start, size)
#else
#define CHECKS_ADDRESSES 0
#define forbid_memory(start, size) ((void)0)
#define allow_memory(start, size) ((void)0)
#endif
