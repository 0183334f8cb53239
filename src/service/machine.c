#include "service/machine.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <uv.h>

#include "base/file.h"

enum { MOST_RESERVED = 512, LEAST_RESERVED = 24, DESCRIPTORS_PER_SHARD = 2 };

size_t machine_cpus(void)
{
    return uv_available_parallelism();
}

static uint64_t limit_of_group(const char *group, size_t length)
{
    struct buffer path = {0}, text = {0};
    struct error ignored;
    buffer_printf(&path, "/sys/fs/cgroup%.*s/memory.max", (int)length, group);
    uint64_t limit = 0;
    if (file_read((char *)path.data, 64, &text, &ignored))
        limit = strtoull((char *)text.data, NULL, 10);
    buffer_free(&path);
    buffer_free(&text);
    return limit ? limit : UINT64_MAX;
}

// Before 1.45, libuv knows only the first version of control groups.
static uint64_t limit_of_unified_groups(void)
{
    struct buffer text = {0};
    struct error ignored;
    uint64_t limit = UINT64_MAX;
    const char *line = NULL;
    if (file_read("/proc/self/cgroup", 1 << 16, &text, &ignored))
        line = strstr((char *)text.data, "0::/");
    for (size_t length = 0; line; length++) {
        const char *group = line + strlen("0::");
        bool ends = group[length] == '\n' || group[length] == '\0';
        if (ends || group[length] == '/') {
            uint64_t its = limit_of_group(group, length);
            limit = MIN(limit, its);
        }
        if (ends)
            break;
    }
    buffer_free(&text);
    return limit;
}

// These also count address space that is never touched, such as most of each stack.
static uint64_t half_of_address_space(void)
{
    struct rlimit all = {RLIM_INFINITY}, data = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(all.rlim_cur, data.rlim_cur) / 2;
}

uint64_t machine_memory(void)
{
    uint64_t total = uv_get_total_memory(), unified = limit_of_unified_groups();
    uint64_t constrained = uv_get_constrained_memory(), mapped = half_of_address_space();
    return MIN(MIN(total, unified), MIN(mapped, constrained ? constrained : UINT64_MAX));
}

uint64_t machine_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_max, MOST_DESCRIPTORS);
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}

static uint64_t less_reserve(uint64_t count, uint64_t besides)
{
    uint64_t reserve = MIN(count / 8, MOST_RESERVED) + besides;
    return count > reserve ? count - reserve : 0;
}

uint64_t machine_sockets(size_t shards)
{
    return less_reserve(machine_descriptors(), LEAST_RESERVED + DESCRIPTORS_PER_SHARD * shards);
}

uint64_t machine_sessions(size_t shards)
{
    return less_reserve(machine_sockets(shards), 0);
}
