/* A ring of links that lie inside their items. The list itself is one more link. */
#ifndef CUSHIM_SRC_MEMTABLE_LIST_H
#define CUSHIM_SRC_MEMTABLE_LIST_H

#include <stddef.h>

typedef struct list_link {
    struct list_link *next;
    struct list_link *previous;
} list_link;

static inline void list_init(list_link *list) {
    list->next = list->previous = list;
}

static inline void list_append(list_link *list, list_link *link) {
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void list_remove(list_link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* The item after `link`, or null. An item starts with its link. */
static inline void *list_after(const list_link *list, const list_link *link) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that a removed item has left the ring. */
    return link->next == list ? NULL : link->next;
}

static inline void *list_first(const list_link *list) {
    return list_after(list, list);
}

#endif
