#include "shared_state.h"

#include "os/memory.h"

#include <errno.h>
#include <inttypes.h>

/* Of the shared memory's locks, this one guards the data, and each other one is the claim to a timeline. */
enum { DATA_LOCK = 0 };

static mock_shared_state *keep(mock_shared_state state) {
    mock_shared_state *kept = state.data ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = state;
        return kept;
    }
    if (state.data)
        cushim_os_unmap(state.data, sizeof *state.data);
    if (state.file >= 0)
        cushim_os_shared_close(state.file);
    return NULL;
}

mock_shared_state *mock_shared_state_new_private(void) {
    return keep(
        (mock_shared_state){.data = cushim_os_map(sizeof(mock_shared_data), OS_MAP_SPARSE), .file = -1});
}

/* Takes over the file, also on failure. */
static mock_shared_state *map(const os_shared_id *id, int file) {
    mock_shared_state state = {
        .is_shared = true, .file_id = *id, .file = file, .file_identity = cushim_os_shared_identity(file)};
    if (cushim_os_shared_size(file) == sizeof *state.data)
        state.data = cushim_os_shared_map(NULL, file, 0, sizeof *state.data);
    return keep(state);
}

mock_shared_state *mock_shared_state_create(char name[RUN_NAME_SIZE]) {
    os_shared_id id;
    mock_shared_state *state =
        cushim_os_shared_create(&id, sizeof(mock_shared_data)) ? map(&id, id.descriptor) : NULL;
    if (!state)
        return NULL;
    state->data->id = id.nonce;
    snprintf(name, RUN_NAME_SIZE, "%" PRId32 ":%" PRId32 ":%" PRIu64, id.process, id.descriptor, id.nonce);
    return state;
}

mock_shared_state *mock_shared_state_join(const char *name) {
    char *rest;
    os_shared_id id = {.process = (int32_t)strtol(name, &rest, 10)};
    id.descriptor = (int32_t)strtol(rest + (*rest == ':'), &rest, 10);
    id.nonce = strtoull(rest + (*rest == ':'), NULL, 10);
    int file = cushim_os_shared_open(&id);
    return file < 0 ? NULL : map(&id, file);
}

void mock_shared_state_close(mock_shared_state *state) {
    if (!state)
        return;
    cushim_os_unmap(state->data, sizeof *state->data);
    if (state->file >= 0)
        cushim_os_shared_close(state->file);
    free(state);
}

/* The program may have closed descriptors that are not its own, and may have used the number again. */
static int file_of(mock_shared_state *state) {
    int saved = errno;
    if (cushim_os_shared_identity(state->file) != state->file_identity)
        state->file = cushim_os_shared_open(&state->file_id);
    errno = saved;
    return state->file;
}

void mock_shared_state_lock(mock_shared_state *state) {
    if (state->is_shared)
        cushim_os_shared_lock(file_of(state), DATA_LOCK, true);
}

void mock_shared_state_unlock(mock_shared_state *state) {
    if (state->is_shared)
        cushim_os_shared_unlock(file_of(state), DATA_LOCK);
}

/* Once the command has ended the file cannot be opened again, and no claim can be checked. */
bool mock_timeline_claim(mock_shared_state *state, unsigned timeline) {
    return !state->is_shared || file_of(state) < 0 || cushim_os_shared_lock(state->file, timeline, false);
}

bool mock_timeline_is_claimed_elsewhere(mock_shared_state *state, unsigned timeline) {
    return state->is_shared && cushim_os_shared_is_locked_elsewhere(file_of(state), timeline);
}

int mock_shared_binary_index(const char *path) {
    mock_shared_data *run = mock_shared();
    size_t size = strlen(path) + 1;
    unsigned index = 0;
    while (index < run->binary_count && strcmp(run->binaries[index], path) != 0)
        index++;
    if (index == run->binary_count && index < BINARY_LIMIT && size <= BINARY_PATH_SIZE) {
        run->binary_hashes[index] = cushim_key_string(path).hash;
        memcpy(run->binaries[run->binary_count++], path, size);
    }
    return index < run->binary_count ? (int)index : -1;
}
