#include <stdlib.h>

#include "cli/cli.h"
#include "service/service.h"

int command_relay(int argc, char **argv)
{
    struct settings settings = settings_default();
    int status;
    if (!cli_parse(&RELAY_OPTIONS, argc, argv, &settings, NULL, &status))
        return status;
    struct error error;
    bool served = settings_complete(&settings, &error) && service_run(&settings, &error);
    settings_free(&settings);
    return served ? EXIT_SUCCESS : cli_fail(&error);
}
