/* The runtime folder as a collector uses it: a command's own, a process's, or the user's. */
#pragma once

#include <sys/types.h>

#include "base/notes.h"
#include "buffer/folder.h"
#include "buffer/layout.h"

#define PRIVATE_PREFIX "record-" /* of a command's own folder, within the user's */

struct runtime {
    char path[FOLDER_PATH_MAX];
    int folder;
    int notice; /* open and locked while programs that start are to be traced; else -1 */
    bool is_private;
    bool serves_all;       /* it is root's usual folder, and other users' programs are wanted */
    size_t most_processes; /* to hold at once; 0 for as many as there are descriptors */

    /* If `only_pid` is not 0, just that process, as it knows itself, is of interest. */
    uint32_t only_pid;
    uint64_t only_namespace;
};

/* Makes a folder within the user's own, or else notes why not and makes it among temporary files.
 */
int runtime_create_private(struct runtime *runtime, const struct notes *notes, struct error *error);

/* Where it makes that folder if the usual place cannot be used. */
void runtime_spare_path(char path[FOLDER_PATH_MAX]);

/* Removes what dead processes have left in a folder, but for what `recover` may still want. */
void runtime_sweep(int folder);
void runtime_remove_if_forsaken(int parent, const char *private_name);

/* Opens the user's own folder, for a daemon. */
int runtime_open_shared(struct runtime *runtime, struct error *error);

/* Finds the folder in which a running process has its file. */
int runtime_of_process(struct runtime *runtime, pid_t pid, struct error *error);

/* Removes a private folder, with all that is in it. */
void runtime_close(struct runtime *runtime);

/* Tells programs that start from now on what to record, and how large a pool to have. */
int runtime_post_notice(struct runtime *runtime, const struct selection *selection,
                        uint32_t pool_size, struct error *error);
void runtime_withdraw_notice(struct runtime *runtime);

/* Returns whether a program has left word that it could not make its file, and clears that. */
bool runtime_take_failure(struct runtime *runtime, struct failure *failure);

/* What to do about an errno value from making a file in the folder. */
const char *runtime_remedy(int code);
