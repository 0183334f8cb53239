#include "crypto/lanes/backend.h"

#include <pthread.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/log.h"
#include "base/memory.h"
#include "crypto/lanes/blake2s.h"
#include "crypto/lanes/lanes.h"
#include "crypto/lanes/sha512.h"

#ifdef __x86_64__
static bool has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512ifma");
}
#endif

static bool always(void)
{
    return true;
}

static const struct backend backends[] = {
#ifdef __x86_64__
    {"avx512",
     has_avx512,
     {&blake2s_avx512, &blake2s_scalar, 2},
     {&sha512_avx512, &sha512_scalar, 2},
     &curve_avx512,
     1},
    {"avx2",
     has_avx2,
     {&blake2s_avx2, &blake2s_scalar, 3},
     {&sha512_avx2, &sha512_scalar, 3},
     &curve_avx2,
     2},
#endif
    {"portable",
     always,
     {&blake2s_portable, &blake2s_scalar, 3},
     {&sha512_portable, &sha512_scalar, 2},
     &curve_scalar,
     1},
};

static const struct backend *current;

static const struct backend *runnable(size_t index)
{
    for (size_t i = 0; i < COUNT(backends); i++)
        if (backends[i].runs_here() && !index--)
            return &backends[i];
    return NULL;
}

static const struct backend *named(const char *name)
{
    const struct backend *backend;
    for (size_t i = 0; (backend = runnable(i)); i++)
        if (!strcasecmp(backend->name, name))
            break;
    return backend;
}

static _Noreturn void refuse(const char *name)
{
    struct buffer choices = {0};
    for (size_t i = 0; runnable(i); i++)
        buffer_printf(&choices, "%s%s", i ? ", " : "", runnable(i)->name);
    log_error("TALLYHO_BACKEND is \"%s\", which is no back end that this CPU runs; unset it, or "
              "choose from %s",
              name, (const char *)choices.data);
    buffer_free(&choices);
    exit(2);
}

static void choose(void)
{
    const char *name = getenv("TALLYHO_BACKEND");
    if (!name || !*name)
        name = lanes_backend_at(0);
    current = named(name);
    if (!current)
        refuse(name);
}

const struct backend *backend_current(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return current;
}

const char *lanes_backend_name(void)
{
    return backend_current()->name;
}

const char *lanes_backend_at(size_t index)
{
    const struct backend *backend = runnable(index);
    return backend ? backend->name : NULL;
}

bool lanes_backend_force(const char *name)
{
    backend_current();
    const struct backend *backend = named(name);
    if (backend)
        current = backend;
    return backend;
}
