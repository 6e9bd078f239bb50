/* Takes the place of the CTF 2 parser in a build without json-c. */
#include "ctf/metadata.h"

int ctf2_parse(__attribute__((unused)) struct schema *schema,
               __attribute__((unused)) const char *text, __attribute__((unused)) size_t length,
               struct error *error)
{
    return error_fail(error, "this is CTF 2, which needs json-c, and eosin was built without it\n"
                             "install json-c (Debian: libjson-c-dev), and build eosin again.");
}
