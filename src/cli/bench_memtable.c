#include "bench.h"

void bench_memtable(void) {
}
