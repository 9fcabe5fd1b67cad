/* Names a stack's functions, files and lines, with addr2line where that is installed. */
#ifndef CUSHIM_MOCK_SYMBOLS_H
#define CUSHIM_MOCK_SYMBOLS_H

#include "finding.h"
#include "site.h"

/* Sets the frames and the depth, leaving out what called main(). */
void mock_trace_describe(mock_described_call *out, const mock_trace *trace);

#endif
