/* Initialising the driver, once per table, and explaining the outcome. */
#ifndef CUSHIM_LOADER_DIAGNOSE_H
#define CUSHIM_LOADER_DIAGNOSE_H

#include <cushim/loader.h>

/* Succeeds if there is a GPU; else fails in the name of `call`, with the diagnosis's advice. */
cushim_status cushim_require_gpu(const char *call);

#endif
