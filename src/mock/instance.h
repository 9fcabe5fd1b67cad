/* Starting and ending the mock's one instance. */
#ifndef CUSHIM_MOCK_INSTANCE_H
#define CUSHIM_MOCK_INSTANCE_H

#include "state.h"

/* Call these under the lock. The options have passed mock_options_complete(), and there is a board if they
 * ask for any check. Stopping closes it. */
void mock_start(const cushim_mock_options *options);
void mock_stop(void);

/* The program is done: runs the work that is held back, with or without its callbacks, and makes the last
 * checks. */
void mock_conclude(bool callbacks);

/* Each way in defines this. It is called under the lock by an entry point that finds no instance, and
 * may start one. */
void mock_start_on_demand(void);

#endif
