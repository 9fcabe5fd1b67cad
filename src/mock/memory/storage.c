#include "storage.h"

#include "os/clock.h"
#include "os/memory.h"
#include "os/resource.h"
#include "os/thread.h"

#define MAGIC 0x316d696873756373U
#define ARENA_SIZE ((size_t)1 << 60)

/* A sparse file that holds many storages, one after another. Its space is not reused, so under a limit on the
 * size of files it can fill up, and is then followed by a new one. */
typedef struct mock_arena {
    unsigned references;
    int file;
    size_t size, used;
} mock_arena;

static size_t chunk_count(size_t size) {
    return divide_up(size, STORAGE_CHUNK);
}

/* An exported file: the header, the chunks' states, and from here the bytes. */
static size_t data_offset(size_t size) {
    return round_up(sizeof(mock_storage_header) + chunk_count(size), STORAGE_CHUNK);
}

mock_storage *mock_storage_on_device(size_t size) {
    mock_storage *storage = malloc(sizeof *storage);
    if (storage)
        *storage = (mock_storage){.references = 1, .size = size, .file = -1};
    return storage;
}

mock_storage *mock_storage_on_host(void *bytes, size_t size) {
    mock_storage *storage = mock_storage_on_device(size);
    if (!storage)
        return NULL;
    storage->on_host = true;
    storage->bytes = bytes ? bytes : mock_host_pages_new(&storage->host_range, size);
    if (!storage->bytes) {
        free(storage);
        return NULL;
    }
    storage->backing = bytes ? BACKED_BY_NOTHING : BACKED_BY_HOST_RANGE;
    return storage;
}

static void drop_arena(mock_arena *arena) {
    if (!arena || --arena->references)
        return;
    cushim_os_shared_close(arena->file);
    free(arena);
}

static mock_arena *arena_with_room(size_t bytes) {
    if (mock.arena && bytes <= mock.arena->size - mock.arena->used)
        return mock.arena;
    size_t size = MAX(bytes, MIN(ARENA_SIZE, cushim_os_largest_file()));
    os_shared_id id;
    mock_arena *arena = malloc(sizeof *arena);
    if (!arena || !cushim_os_shared_create(&id, size)) {
        free(arena);
        return NULL;
    }
    *arena = (mock_arena){.references = 1, .file = id.descriptor, .size = size};
    drop_arena(mock.arena);
    mock.arena = arena;
    return arena;
}

mock_storage *mock_storage_mappable(size_t size) {
    mock_arena *arena = arena_with_room(round_up(size, STORAGE_CHUNK));
    mock_storage *storage = arena ? mock_storage_on_device(size) : NULL;
    if (!storage)
        return NULL;
    storage->chunks = calloc(chunk_count(size), 1);
    storage->bytes = storage->chunks ? cushim_os_shared_map(NULL, arena->file, arena->used, size) : NULL;
    if (!storage->bytes) {
        free(storage->chunks);
        free(storage);
        return NULL;
    }
    storage->backing = BACKED_BY_ARENA;
    storage->arena = arena;
    storage->file = arena->file;
    storage->file_offset = arena->used;
    arena->references++;
    arena->used += round_up(size, STORAGE_CHUNK);
    return storage;
}

static void release_backing(const mock_storage *storage) {
    if (storage->backing == BACKED_BY_FILE) {
        cushim_os_unmap(storage->header, storage->file_offset + storage->size);
        cushim_os_shared_close(storage->file);
        return;
    }
    if (storage->backing == BACKED_BY_HEAP)
        cushim_os_aligned_free(storage->bytes);
    else if (storage->backing == BACKED_BY_HOST_RANGE)
        mock_host_pages_free(storage->host_range, storage->bytes, storage->size);
    else if (storage->backing != BACKED_BY_NOTHING)
        cushim_os_unmap(storage->bytes, storage->size);
    /* A forked child shares the arena, and must leave its parent's data alone. */
    if (storage->backing == BACKED_BY_ARENA && !mock.forked)
        cushim_os_shared_discard(storage->file, storage->file_offset, storage->size);
    drop_arena(storage->arena);
    free(storage->chunks);
}

static void adopt_file(mock_storage *storage, int file, mock_storage_header *header) {
    storage->backing = BACKED_BY_FILE;
    storage->file = file;
    storage->file_offset = data_offset(storage->size);
    storage->header = header;
    storage->chunks = (atomic_uchar *)(header + 1);
    storage->bytes = (char *)header + storage->file_offset;
}

mock_storage *mock_storage_import(int file) {
    size_t file_size = cushim_os_shared_size(file);
    mock_storage_header *header =
        file_size >= sizeof *header ? cushim_os_shared_map(NULL, file, 0, file_size) : NULL;
    mock_storage *storage = NULL;
    if (header && header->magic == MAGIC && header->size < file_size &&
        data_offset(header->size) + header->size == file_size)
        storage = mock_storage_on_device(header->size);
    if (storage) {
        adopt_file(storage, file, header);
        return storage;
    }
    if (header)
        cushim_os_unmap(header, file_size);
    cushim_os_shared_close(file);
    return NULL;
}

static void move_into_file(mock_storage *storage) {
    mock_storage old = *storage;
    adopt_file(storage, storage->file, storage->header);
    for (size_t chunk = 0; old.chunks && chunk < chunk_count(old.size); chunk++) {
        if (old.chunks[chunk] != CHUNK_READY)
            continue;
        size_t offset = chunk * STORAGE_CHUNK;
        memcpy(storage->bytes + offset, old.bytes + offset, MIN(STORAGE_CHUNK, old.size - offset));
        storage->chunks[chunk] = CHUNK_READY;
        /* Giving the old pages back as it goes keeps the move from needing the memory twice. */
        if (old.backing == BACKED_BY_PAGES)
            cushim_os_commit(old.bytes + offset, MIN(STORAGE_CHUNK, old.size - offset));
    }
    storage->header->has_bytes = true;
    release_backing(&old);
}

void mock_storage_unpin(mock_storage *storage) {
    if (--storage->pins == 0 && storage->header && storage->backing != BACKED_BY_FILE)
        move_into_file(storage);
}

bool mock_storage_export(mock_storage *storage, int device_number) {
    if (storage->header)
        return true;
    size_t offset = data_offset(storage->size);
    os_shared_id file_id;
    if (!cushim_os_shared_create(&file_id, offset + storage->size))
        return false;
    mock_storage_header *header = cushim_os_shared_map(NULL, file_id.descriptor, 0, offset + storage->size);
    if (!header) {
        cushim_os_shared_close(file_id.descriptor);
        return false;
    }
    header->magic = MAGIC;
    header->size = storage->size;
    header->device_number = device_number;
    storage->header = header;
    storage->file = file_id.descriptor;
    storage->file_id = file_id;
    if (!storage->pins)
        move_into_file(storage);
    return true;
}

int mock_storage_device(const mock_storage *storage) {
    return mock_device_numbered(storage->header->device_number);
}

void mock_storage_drop(mock_storage *storage) {
    if (!storage || --storage->references)
        return;
    release_backing(storage);
    free(storage);
}

void mock_storage_stop(void) {
    drop_arena(mock.arena);
    mock_host_pages_stop();
}

bool mock_storage_back(mock_storage *storage) {
    if (storage->bytes)
        return true;
    bool small = storage->size <= STORAGE_CHUNK;
    atomic_uchar *chunks = calloc(chunk_count(storage->size), 1);
    /* Aligned as device memory is, for stand-ins that use vector types. */
    storage->bytes = !chunks ? NULL
                     : small ? cushim_os_aligned_alloc(256, round_up(storage->size, 256))
                             : cushim_os_map(storage->size, OS_MAP_SPARSE);
    if (!storage->bytes) {
        free(chunks);
        return false;
    }
    storage->chunks = chunks;
    storage->backing = small ? BACKED_BY_HEAP : BACKED_BY_PAGES;
    return true;
}

/* No byte of it is zero, which is what a forgotten fill would usually have written. */
static void write_garbage(char *bytes, size_t count, uint64_t state) {
    for (size_t at = 0; at < count; at += sizeof state) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t word = (state ^ state >> 29) | 0x8080808080808080U;
        memcpy(bytes + at, &word, MIN(sizeof word, count - at));
    }
}

static void ready_chunk(mock_storage *storage, size_t chunk, bool overwritten) {
    unsigned char state = CHUNK_EMPTY;
    if (!atomic_compare_exchange_strong(&storage->chunks[chunk], &state, CHUNK_FILLING)) {
        /* Another process is at it. If that one was killed, what it left is garbage enough. */
        for (uint64_t end = cushim_os_now() + OS_SECOND;
             storage->chunks[chunk] == CHUNK_FILLING && cushim_os_now() < end;)
            cushim_os_yield();
    } else if (!overwritten && storage->starts_zeroed) {
        memset(storage->bytes + chunk * STORAGE_CHUNK, 0,
               MIN(STORAGE_CHUNK, storage->size - chunk * STORAGE_CHUNK));
    } else if (!overwritten) {
        write_garbage(storage->bytes + chunk * STORAGE_CHUNK,
                      MIN(STORAGE_CHUNK, storage->size - chunk * STORAGE_CHUNK), mock.options.seed + chunk);
    }
    storage->chunks[chunk] = CHUNK_READY;
}

size_t mock_storage_untouched(const mock_storage *storage, size_t offset, size_t bytes) {
    /* The host touches its own pages unseen, so the system is asked about a sample of them. */
    enum { SAMPLE_STEP = 2 << 20 };
    size_t untouched = 0;
    if (storage->on_host) {
        for (size_t at = 0; at + SAMPLE_STEP <= bytes; at += SAMPLE_STEP)
            untouched += cushim_os_is_untouched(storage->bytes + offset + at) ? SAMPLE_STEP : 0;
        return untouched;
    }
    for (size_t chunk = offset / STORAGE_CHUNK; chunk * STORAGE_CHUNK < offset + bytes; chunk++)
        if (storage->chunks[chunk] != CHUNK_READY)
            untouched += MIN(STORAGE_CHUNK, storage->size - chunk * STORAGE_CHUNK);
    return untouched;
}

void mock_storage_touch(mock_storage *storage, size_t offset, size_t bytes, bool overwritten) {
    for (size_t chunk = offset / STORAGE_CHUNK; chunk * STORAGE_CHUNK < offset + bytes; chunk++)
        if (storage->chunks[chunk] != CHUNK_READY)
            ready_chunk(storage, chunk,
                        overwritten && offset <= chunk * STORAGE_CHUNK &&
                            MIN((chunk + 1) * STORAGE_CHUNK, storage->size) <= offset + bytes);
}
