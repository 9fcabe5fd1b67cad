/* The way in for unit tests: the mock as the active function table. */
#include "entry.h"
#include "error.h"
#include "instance.h"
#include "module.h"

#include <stdio.h>

static cushim_driver *table;
static const cushim_driver *previous;

/* The last error is libcushim's, which may be another shared object than this. */
#define REFUSE(status, text) cushim_set_last_error(status, __func__, text)

void mock_start_on_demand(void) {
}

/* The loader asks in the order of the list, so the search starts where the last one ended. */
static void *resolve(void *next, const char *name) {
    unsigned *slot = next;
    for (unsigned tried = 0; tried < CUSHIM_SLOT_COUNT; tried++, *slot = (*slot + 1) % CUSHIM_SLOT_COUNT)
        if (strcmp(cushim_slot_name(*slot), name) == 0) {
            void *address;
            memcpy(&address, &mock_entry_points[*slot], sizeof address);
            return address;
        }
    return NULL;
}

static void stop(void) {
    pthread_mutex_lock(&mock_lock);
    mock_stop();
    pthread_mutex_unlock(&mock_lock);
    cushim_driver_destroy(table);
    table = NULL;
}

cushim_status cushim_mock_install(const cushim_mock_options *options) {
    cushim_mock_options chosen;
    const char *problem;
    cushim_status status = cushim_struct_copy(
        &chosen, options, SIZE_THROUGH(cushim_mock_options, skip_kernels), sizeof chosen, &problem);
    if (status != CUSHIM_OK)
        return REFUSE(status, problem);
    if ((problem = mock_options_complete(&chosen)))
        return REFUSE(CUSHIM_ERROR_INVALID_VALUE, problem);
    if (table)
        return REFUSE(CUSHIM_ERROR_NOT_PERMITTED,
                      "a mock is installed already; call cushim_mock_remove() first");
    pthread_mutex_lock(&mock_lock);
    mock_start(&chosen);
    pthread_mutex_unlock(&mock_lock);
    status = cushim_driver_resolve(&table, resolve, &(unsigned){0});
    if (status == CUSHIM_OK)
        status = cushim_driver_install(table, &previous);
    if (status != CUSHIM_OK)
        stop();
    return status;
}

cushim_status cushim_mock_remove(void) {
    if (!table)
        return CUSHIM_OK;
    TRY(cushim_driver_install(previous, NULL));
    stop();
    return CUSHIM_OK;
}

cushim_driver *cushim_mock_table(void) {
    return table;
}

cushim_status cushim_mock_add_kernel(const cushim_mock_kernel *kernel) {
    if (!kernel || !kernel->name || !kernel->run)
        return REFUSE(CUSHIM_ERROR_INVALID_VALUE, "`kernel`, its `name` or its `run` is null");
    if (!table)
        return REFUSE(CUSHIM_ERROR_NOT_INITIALIZED, "no mock is installed");
    pthread_mutex_lock(&mock_lock);
    bool added = mock_stand_in_add(kernel);
    pthread_mutex_unlock(&mock_lock);
    return added ? CUSHIM_OK : REFUSE(CUSHIM_ERROR_OUT_OF_MEMORY, "no host memory");
}

static int fixture(cushim_status status) {
    if (status == CUSHIM_OK)
        return 0;
    fprintf(stderr, "%s\n", cushim_last_error());
    return -1;
}

int cushim_mock_setup(void **state) {
    (void)state;
    return fixture(cushim_mock_install(NULL));
}

int cushim_mock_teardown(void **state) {
    (void)state;
    return fixture(cushim_mock_remove());
}
