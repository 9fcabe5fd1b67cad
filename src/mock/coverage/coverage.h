/* Line and branch coverage of device code. It is an observer that has every image counted, and lasts as long
 * as the process, so only the mock's libcuda.so.1 has it. Call these under the lock. */
#ifndef CUSHIM_MOCK_COVERAGE_H
#define CUSHIM_MOCK_COVERAGE_H

/* Call it when the instance has just started. */
void mock_coverage_start(const char *path);

/* Adds this process's counts to those that the file has already. What is missing from it goes into the
 * summary of the run. Does nothing unless coverage has started. */
void mock_coverage_save(void);

#endif
