/* What handles and channel messages share: 128 bytes, little-endian, that start with a magic word, a version
 * and a kind. Later versions keep these three where they are. */
#ifndef CUSHIM_IPC_WIRE_H
#define CUSHIM_IPC_WIRE_H

#include <cushim/ipc.h>

#include <string.h>

typedef cushim_ipc_handle packet;

typedef struct {
    size_t at;
    size_t width;
} wire_field;

#define WIRE_MAGIC ((wire_field){0, 4})
#define WIRE_VERSION ((wire_field){4, 2})
#define WIRE_KIND ((wire_field){6, 2})

static inline void wire_put(packet *to, wire_field field, uint64_t value) {
    for (size_t i = 0; i < field.width; i++)
        to->bytes[field.at + i] = (unsigned char)(value >> 8 * i);
}

static inline uint64_t wire_get(const packet *from, wire_field field) {
    uint64_t value = 0;
    for (size_t i = 0; i < field.width; i++)
        value |= (uint64_t)from->bytes[field.at + i] << 8 * i;
    return value;
}

static inline void wire_start(packet *to, uint32_t magic, unsigned version, unsigned kind) {
    memset(to, 0, sizeof *to);
    wire_put(to, WIRE_MAGIC, magic);
    wire_put(to, WIRE_VERSION, version);
    wire_put(to, WIRE_KIND, kind);
}

#endif
