/* The input is a CTF 1.8 metadata file, packetized or not. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && data[0] != '\x1e')
        try_metadata(data, size);
    return 0;
}
