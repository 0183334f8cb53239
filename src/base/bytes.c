#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/memory.h"

uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (!buffer->data || more > buffer->capacity - buffer->size) {
        buffer->capacity = MAX(buffer->size + more, MAX(2 * buffer->capacity, (size_t)64));
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    return buffer->data + buffer->size;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t more)
{
    uint8_t *room = buffer_reserve(buffer, more);
    buffer->size += more;
    return room;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

void buffer_put_be(struct buffer *buffer, size_t size, uint64_t value)
{
    store_be(buffer_extend(buffer, size), size, value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t wanted = 1;;) {
        char *end = (char *)buffer_reserve(buffer, wanted);
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->size += length;
            return;
        }
        wanted = length + 1;
    }
}

void buffer_drop_front(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size && buffer->size)
        memmove(buffer->data, buffer->data + size, buffer->size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
