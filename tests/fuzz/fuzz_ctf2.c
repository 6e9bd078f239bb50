/* The input is a CTF 2 metadata file. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && data[0] == '\x1e')
        try_metadata(data, size);
    return 0;
}
