/* Each thread's writer, and all of writing a record that the inline path leaves to the library. */
#pragma once

void writers_init(void);

/* Frees the writers of the threads that a child does not have. */
void writers_after_fork(void);

/* The library is going, so threads that end later must not call it. */
void writers_end(void);
