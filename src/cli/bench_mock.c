#include "bench.h"

#include <cushim/cushim.h>
#include <cushim/mock.h>

#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 21 };

static void time_lifetime(void) {
    double times[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        double start = bench_now();
        cushim_ptr ptr;
        bench_check(cushim_mock_install(NULL));
        bench_check(cushim_upload_new(&ptr, times, sizeof *times));
        bench_check(cushim_free(ptr));
        bench_check(cushim_mock_remove());
        times[i] = (bench_now() - start) / 1000;
    }
    bench_report((bench_row){
        .name = "install, one upload, and teardown", .unit = "us", .value = bench_median(times, SAMPLES)});
}

static void time_copies(void) {
    const size_t bytes = (size_t)256 << 20;
    char *from = malloc(bytes);
    char *to = malloc(bytes);
    cushim_ptr device;
    bench_check(from && to ? cushim_mock_install(NULL) : CUSHIM_ERROR_OUT_OF_MEMORY);
    bench_check(cushim_alloc(&device, bytes));
    double rates[3][SAMPLES];
    for (int i = 0; from && to && i < SAMPLES; i++) {
        memset(from, i, bytes);
        double times[4] = {bench_now()};
        bench_check(cushim_upload(device, from, bytes));
        times[1] = bench_now();
        bench_check(cushim_download(to, device, bytes));
        times[2] = bench_now();
        memcpy(from, to, bytes);
        times[3] = bench_now();
        bench_check(from[bytes - 1] == i ? CUSHIM_OK : CUSHIM_ERROR_UNKNOWN);
        for (int way = 0; way < 3; way++)
            rates[way][i] = (double)bytes / (times[way + 1] - times[way]);
    }
    double baseline = bench_median(rates[2], SAMPLES);
    bench_report(
        (bench_row){"upload of 256 MiB", "GB/s", bench_median(rates[0], SAMPLES), "memcpy", baseline});
    bench_report(
        (bench_row){"download of 256 MiB", "GB/s", bench_median(rates[1], SAMPLES), "memcpy", baseline});
    bench_check(cushim_mock_remove());
    free(to);
    free(from);
}

/* Nanoseconds for each of two calls on allocations picked at random among `live`. */
static void time_calls(double out[2], size_t live) {
    enum { CALLS = 20000 };
    cushim_ptr *all = calloc(live, sizeof *all);
    if (!all)
        exit(EXIT_FAILURE);
    bench_check(cushim_mock_install(NULL));
    for (size_t i = 0; i < live; i++)
        bench_check(cushim_upload_new(&all[i], &i, sizeof i));
    double times[2][SAMPLES];
    uint64_t random = 1;
    for (int sample = 0; sample < 2 * SAMPLES; sample++) {
        double start = bench_now();
        for (int i = 0; i < CALLS; i++) {
            random = random * 6364136223846793005U + 1;
            cushim_ptr *picked = &all[(random >> 33) % live];
            if (sample < SAMPLES) {
                bench_check(cushim_upload(*picked, &random, sizeof random));
            } else {
                bench_check(cushim_free(*picked));
                bench_check(cushim_alloc(picked, sizeof random));
            }
        }
        times[sample / SAMPLES][sample % SAMPLES] = (bench_now() - start) / CALLS;
    }
    for (int i = 0; i < 2; i++)
        out[i] = bench_median(times[i], SAMPLES);
    bench_check(cushim_mock_remove());
    free(all);
}

void bench_mock(void) {
    time_lifetime();
    time_copies();
    double few[2];
    double many[2];
    time_calls(few, 100);
    time_calls(many, 100000);
    bench_report((bench_row){"8-byte upload, 100,000 live allocations", "ns", many[0], "100 live", few[0]});
    bench_report((bench_row){"free and alloc, 100,000 live allocations", "ns", many[1], "100 live", few[1]});
}
