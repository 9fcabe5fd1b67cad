/* Makes the calls fail that mock.failures names. */
#ifndef CUSHIM_MOCK_INJECT_H
#define CUSHIM_MOCK_INJECT_H

#include "state.h"

/* The error that this call is to return, or success. */
CUresult mock_inject(const mock_call *call);

/* Kills all the device's contexts, and refuses new ones. */
void mock_lose_device(int device);

#endif
