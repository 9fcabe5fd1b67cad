/* The entries by address, to refuse arrays that overlap and to visit them all. A treap, whose priorities are
 * a hash of the address. */
#include "state.h"

/* An entry with no host memory goes by its device memory, and an empty one by itself. */
uintptr_t cushim_index_start(const table_entry *entry) {
    if (!entry->bytes)
        return (uintptr_t)entry;
    return entry->host ? (uintptr_t)entry->host : (uintptr_t)entry->device;
}

uintptr_t cushim_index_end(const table_entry *entry) {
    return cushim_index_start(entry) + (entry->bytes ? entry->bytes : 1);
}

static uint64_t priority(const table_entry *entry) {
    uint64_t mixed = cushim_index_start(entry) * 0x9e3779b97f4a7c15U;
    return (mixed ^ mixed >> 32) * 0xbf58476d1ce4e5b9U;
}

static bool is_above(const table_entry *entry, const table_entry *other) {
    return cushim_index_start(entry) > cushim_index_start(other);
}

table_entry *cushim_index_find(table_entry *root, uintptr_t address) {
    table_entry *found = NULL;
    while (root) {
        bool beyond = cushim_index_end(root) > address;
        if (beyond)
            found = root;
        root = root->children[!beyond];
    }
    return found;
}

void cushim_index_insert(table_entry **root, table_entry *entry) {
    while (*root && priority(*root) > priority(entry))
        root = &(*root)->children[is_above(entry, *root)];
    table_entry **ends[2] = {&entry->children[0], &entry->children[1]};
    for (table_entry *rest = *root; rest;) {
        bool side = is_above(rest, entry);
        *ends[side] = rest;
        ends[side] = &rest->children[!side];
        rest = *ends[side];
    }
    *ends[0] = *ends[1] = NULL;
    *root = entry;
}

void cushim_index_remove(table_entry **root, table_entry *entry) {
    while (*root != entry)
        root = &(*root)->children[is_above(entry, *root)];
    table_entry *sides[2] = {entry->children[0], entry->children[1]};
    while (sides[0] && sides[1]) {
        bool side = priority(sides[1]) > priority(sides[0]);
        *root = sides[side];
        root = &sides[side]->children[!side];
        sides[side] = *root;
    }
    *root = sides[0] ? sides[0] : sides[1];
}
