/* CRC-32C (Castagnoli), with the processor's instruction where there is one. Any thread may call.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Start with 0; pass the result back in to go on over more bytes. */
uint32_t crc32c(uint32_t crc, const void *bytes, size_t size);
