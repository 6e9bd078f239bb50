/*
 * The facts of eosin_state(). Like the registry they are kept in private memory, for a child to
 * inherit, and mirrored in the file, from which a collector replays them without the program's
 * help.
 */
#pragma once

/* Copies every fact to a new file. */
void facts_publish(void);
