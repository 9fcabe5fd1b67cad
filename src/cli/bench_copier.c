#include "bench.h"

void bench_copier(void) {
}
