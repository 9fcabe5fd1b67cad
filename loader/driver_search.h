/* Looking for the driver's library. */
#ifndef CUSHIM_LOADER_DRIVER_SEARCH_H
#define CUSHIM_LOADER_DRIVER_SEARCH_H

#include "settings.h"

enum { ATTEMPT_LIMIT = 256 };

/* Fixed in size, so that a plugin which is unloaded leaves nothing behind. */
typedef struct {
    void *handle;        /* null if no driver was found */
    const char *library; /* the path of `handle` */
    cushim_state state;  /* READY if there is a handle */
    char advice[1024];   /* if there is none */
    cushim_attempt attempts[ATTEMPT_LIMIT];
    size_t attempt_count;
    char text[64 * 1024];
    size_t text_used;
} search_result;

/* `out` starts zeroed. */
void cushim_search(search_result *out, const settings *chosen);

#endif
