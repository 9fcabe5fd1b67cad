/* Finds the races between the threads of one launch, and gathers its accesses to global memory. It observes
 * the interpreter, and knows nothing of the rest of the mock. */
#ifndef CUSHIM_MOCK_THREADS_DETECTOR_H
#define CUSHIM_MOCK_THREADS_DETECTOR_H

#include "client.h"

/* Adds a detector to a launch's observers. It frees itself after `ended`. False if memory runs out. */
bool mock_detector_attach(simt_observers *observers, detector_client *client);

#endif
