#include "bench.h"

void bench_ipc(void) {
}
