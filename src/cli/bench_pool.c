#include "bench.h"

void bench_pool(void) {
}
