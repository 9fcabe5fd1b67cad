/* Waits that are never met. */
#ifndef CUSHIM_MOCK_HANG_H
#define CUSHIM_MOCK_HANG_H

#include <stdbool.h>

/* Work is running, or has just finished. */
void mock_note_progress(void);

/* The host has waited or polled in vain, with `elsewhere` for another process's record. Once it has kept at
 * that for the stated time, while no work ran in any process, this reports it, kills the contexts of the
 * streams that are held up, and returns true. */
bool mock_note_stall(bool elsewhere);

#endif
