#include "control/names.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

const char *const ctl_domain_words[] = {"user", "kernel", "jul", "log4j2", "python", NULL};
const char *const ctl_attribute_words[] = {"vpid", "vuid", "vgid", NULL};

int ctl_put_word(struct json_object *tree, const char *key, const char *const *words,
                 unsigned value, struct error *error)
{
    for (unsigned i = 0; words[i]; i++) {
        if (i == value) {
            ctl_put_string(tree, key, words[i]);
            return 0;
        }
    }
    return error_usage(error, "%u is no value for \"%s\"; eosin/ctl.h lists them", value, key);
}

bool ctl_find_id(enum eosin_ctl_attribute attribute, const char *name, uint32_t *id)
{
    struct passwd user, *found_user = NULL;
    struct group group, *found_group = NULL;
    int result = ERANGE;
    for (size_t size = 4096; result == ERANGE && size <= 1 << 24; size *= 4) {
        char *room = malloc(size);
        if (!room)
            return false;
        result = attribute == EOSIN_CTL_VUID ? getpwnam_r(name, &user, room, size, &found_user)
                                             : getgrnam_r(name, &group, room, size, &found_group);
        free(room);
    }
    if (found_user || found_group)
        *id = found_user ? user.pw_uid : group.gr_gid;
    return found_user || found_group;
}
