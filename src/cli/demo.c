#include "demo/demo.h"
#include "base/memory.h"
#include "cli/cli.h"

#define AT(field) offsetof(struct demo_settings, field)

static const struct option_spec SPECS[] = {
    {"receivers", "N", "simulated feeders, at most 200 (15)", option_number, AT(receivers), 0, 1,
     200},
    {"aircraft", "N", "at most 200 (40)", option_number, AT(aircraft), 0, 1, 200},
    {"seed", "N", "chooses the sky (1)", option_number, AT(seed), 0, 0, UINT64_MAX},
    {"seconds", "N", "stop after this long (never)", option_number, AT(seconds), 0, 1, UINT32_MAX},
};

static const struct options OPTIONS = {
    .command = "demo",
    .summary = "Runs a relay, simulated feeders, an MLAT engine and a subscriber on loopback.",
    .specs = SPECS,
    .count = COUNT(SPECS),
};

int command_demo(int argc, char **argv)
{
    struct demo_settings settings = {.receivers = 15, .aircraft = 40, .seed = 1};
    struct error error;
    int status;
    if (!cli_parse(&OPTIONS, argc, argv, &settings, NULL, &status))
        return status;
    return demo_run(&settings, &error) ? EXIT_SUCCESS : cli_fail(&error);
}
