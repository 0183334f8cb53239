// An intrusive doubly linked list. All zeros is an empty list, and a link that is in no list.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/memory.h"

struct link {
    struct link *next, *previous;
    bool listed;
};

struct list {
    struct link *first, *last;
    size_t count;
};

// Does nothing if the link is listed already.
static inline void list_append(struct list *list, struct link *link)
{
    if (link->listed)
        return;
    *link = (struct link){.previous = list->last, .listed = true};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

// Does nothing if the link is in no list.
static inline void list_remove(struct list *list, struct link *link)
{
    if (!link->listed)
        return;
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (struct link){0};
    list->count--;
}

static inline void list_move_to_end(struct list *list, struct link *link)
{
    list_remove(list, link);
    list_append(list, link);
}

static inline void *link_owner(struct link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

// The first item, or NULL.
#define list_first(list, type, member) ((type *)link_owner((list)->first, offsetof(type, member)))

// The body may remove or free `item`, but no other.
#define list_for_each(item, list, type, member)                                                \
    for (__typeof__(type) *(item) = list_first(list, type, member), *item##_next;              \
         (item) && (item##_next = link_owner((item)->member.next, offsetof(type, member)), 1); \
         (item) = item##_next)
