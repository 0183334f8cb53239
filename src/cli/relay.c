#include <stdlib.h>

#include "base/log.h"
#include "cli/cli.h"
#include "service/service.h"

// jemalloc reads this. A batch of any size then comes from its thread's own cache, which by
// default would be trimmed after every few batches.
const char *malloc_conf = "tcache_max:81920,tcache_nslots_large:32,tcache_gc_incr_bytes:8388608";

static bool check(struct settings *settings, struct error *error)
{
    struct bans bans = {0};
    bool good = settings_complete(settings, error) && bans_load(&bans, settings->state, error);
    bans_free(&bans);
    if (good)
        settings_print(settings, stdout);
    return good;
}

static bool run(struct settings *settings, struct error *error)
{
    if (settings->json_log)
        log_set_style(LOG_STYLE_JSON);
    return settings_make_key(settings, error) && settings_complete(settings, error) &&
           service_run(settings, error);
}

int command_relay(int argc, char **argv)
{
    struct settings settings = settings_default();
    int status;
    if (!cli_parse(&RELAY_OPTIONS, argc, argv, &settings, NULL, &status))
        return status;
    settings.argc = argc;
    settings.argv = argv;
    struct error error;
    bool worked = (settings.check ? check : run)(&settings, &error);
    settings_free(&settings);
    return worked ? EXIT_SUCCESS : cli_fail(&error);
}
