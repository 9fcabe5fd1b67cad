#include "storage.h"

#include "engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#define MAGIC 0x316d696873756373U
#define ARENA_SIZE ((size_t)1 << 60)
enum { CHUNK = 64 * 1024, EMPTY = 0, FILLING, READY };

static mock_ticket arena = {.descriptor = -1};
static size_t arena_used;

static size_t chunk_count(size_t size) {
    return (size + CHUNK - 1) / CHUNK;
}

/* An exported file: the header, the chunks' states, and from here the bytes. */
static size_t data_offset(size_t size) {
    return round_up(sizeof(mock_storage_header) + chunk_count(size), CHUNK);
}

static void *new_pages(size_t size) {
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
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
    storage->bytes = bytes ? bytes : new_pages(size);
    if (!storage->bytes) {
        free(storage);
        return NULL;
    }
    storage->backing = bytes ? BACKED_BY_NOTHING : BACKED_BY_PAGES;
    return storage;
}

mock_storage *mock_storage_mappable(size_t size) {
    if ((arena.descriptor < 0 && !mock_share_create(&arena, ARENA_SIZE)) || size > ARENA_SIZE - arena_used)
        return NULL;
    mock_storage *storage = mock_storage_on_device(size);
    if (!storage)
        return NULL;
    storage->chunks = calloc(chunk_count(size), 1);
    storage->bytes = storage->chunks ? mock_share_map(arena.descriptor, arena_used, size) : NULL;
    if (!storage->bytes) {
        free(storage->chunks);
        free(storage);
        return NULL;
    }
    storage->backing = BACKED_BY_ARENA;
    storage->file = arena.descriptor;
    storage->file_offset = arena_used;
    arena_used += round_up(size, CHUNK);
    return storage;
}

static void release_backing(const mock_storage *storage) {
    if (storage->backing == BACKED_BY_FILE) {
        munmap(storage->header, storage->file_offset + storage->size);
        close(storage->file);
        return;
    }
    if (storage->backing == BACKED_BY_HEAP)
        free(storage->bytes);
    else if (storage->backing != BACKED_BY_NOTHING)
        munmap(storage->bytes, storage->size);
    /* A forked child shares the arena, and must leave its parent's data alone. */
    if (storage->backing == BACKED_BY_ARENA && !mock.forked)
        fallocate(storage->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)storage->file_offset,
                  (off_t)storage->size);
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
    size_t file_size = mock_share_size(file);
    mock_storage_header *header = file_size >= sizeof *header ? mock_share_map(file, 0, file_size) : NULL;
    mock_storage *storage = NULL;
    if (header && header->magic == MAGIC && header->size < file_size &&
        data_offset(header->size) + header->size == file_size)
        storage = mock_storage_on_device(header->size);
    if (storage) {
        adopt_file(storage, file, header);
        return storage;
    }
    if (header)
        munmap(header, file_size);
    close(file);
    return NULL;
}

bool mock_storage_export(mock_storage *storage, int device_number) {
    while (storage->kernels && storage->backing != BACKED_BY_FILE)
        mock_pause();
    if (storage->backing == BACKED_BY_FILE)
        return true;
    size_t offset = data_offset(storage->size);
    mock_ticket ticket;
    if (!mock_share_create(&ticket, offset + storage->size))
        return false;
    mock_storage_header *header = mock_share_map(ticket.descriptor, 0, offset + storage->size);
    if (!header) {
        close(ticket.descriptor);
        return false;
    }
    header->magic = MAGIC;
    header->size = storage->size;
    header->device_number = device_number;
    mock_storage old = *storage;
    adopt_file(storage, ticket.descriptor, header);
    storage->ticket = ticket;
    for (size_t chunk = 0; old.chunks && chunk < chunk_count(old.size); chunk++)
        if (old.chunks[chunk] == READY) {
            memcpy(storage->bytes + chunk * CHUNK, old.bytes + chunk * CHUNK,
                   smaller(CHUNK, old.size - chunk * CHUNK));
            storage->chunks[chunk] = READY;
        }
    release_backing(&old);
    return true;
}

int mock_storage_device(const mock_storage *storage) {
    for (int device = 0; device < mock.device_count; device++)
        if (mock.devices[device].number == storage->header->device_number)
            return device;
    return -1;
}

void mock_storage_drop(mock_storage *storage) {
    if (!storage || --storage->references)
        return;
    release_backing(storage);
    free(storage);
}

void mock_storage_clear(void) {
    if (arena.descriptor >= 0)
        close(arena.descriptor);
    arena.descriptor = -1;
    arena_used = 0;
}

static bool back(mock_storage *storage) {
    bool small = storage->size <= CHUNK;
    atomic_uchar *chunks = calloc(chunk_count(storage->size), 1);
    /* Aligned as device memory is, for stand-ins that use vector types. */
    storage->bytes = !chunks ? NULL
                     : small ? aligned_alloc(256, round_up(storage->size, 256))
                             : new_pages(storage->size);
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
        memcpy(bytes + at, &word, smaller(sizeof word, count - at));
    }
}

static void ready_chunk(mock_storage *storage, size_t chunk, bool overwritten) {
    unsigned char state = EMPTY;
    if (!atomic_compare_exchange_strong(&storage->chunks[chunk], &state, FILLING)) {
        /* Another process is at it. If that one was killed, what it left is garbage enough. */
        for (uint64_t end = mock_now() + 1000000000U; storage->chunks[chunk] == FILLING && mock_now() < end;)
            sched_yield();
    } else if (!overwritten) {
        write_garbage(storage->bytes + chunk * CHUNK, smaller(CHUNK, storage->size - chunk * CHUNK),
                      mock.options.seed + chunk);
    }
    storage->chunks[chunk] = READY;
}

bool mock_storage_touch(mock_storage *storage, size_t offset, size_t bytes, bool overwritten) {
    if (storage->on_host)
        return true;
    if (!storage->bytes && !back(storage))
        return false;
    for (size_t chunk = offset / CHUNK; chunk * CHUNK < offset + bytes; chunk++)
        if (storage->chunks[chunk] != READY)
            ready_chunk(storage, chunk,
                        overwritten && offset <= chunk * CHUNK &&
                            smaller((chunk + 1) * CHUNK, storage->size) <= offset + bytes);
    return true;
}

bool mock_host_can_access(uintptr_t start, size_t bytes, bool write) {
    static size_t page;
    static bool can_populate;
    if (!page) {
        page = (size_t)sysconf(_SC_PAGESIZE);
        /* An emulator may accept any advice and do nothing. */
        can_populate = madvise((void *)((uintptr_t)&page & -page), page, MADV_POPULATE_READ) == 0 &&
                       madvise(NULL, page, MADV_POPULATE_READ) != 0;
    }
    if (start < page || bytes > PTRDIFF_MAX || start > PTRDIFF_MAX)
        return false;
    void *first = (void *)(start & -page);
    size_t length = start % page + bytes;
    int saved = errno;
    /* Before Linux 5.14 only whether the pages are mapped can be asked. */
    bool can = can_populate ? madvise(first, length, write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0
                            : msync(first, length, MS_ASYNC) == 0;
    errno = saved;
    return can;
}
