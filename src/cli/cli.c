#include "cli/cli.h"

#include <stdlib.h>

#include "base/log.h"

bool cli_parse(const struct options *options, int argc, char **argv, void *settings,
               struct option_words *words, int *status)
{
    struct error error;
    enum options_result result = options_parse(options, argc, argv, settings, words, &error);
    if (result == OPTIONS_PARSED)
        return true;
    if (result == OPTIONS_HELP)
        options_print_help(options, stdout);
    *status = result == OPTIONS_HELP ? EXIT_SUCCESS : cli_fail_usage(options, &error);
    options_free(options, settings);
    return false;
}

int cli_fail(const struct error *error)
{
    log_error("%s", error->text);
    return EXIT_FAILURE;
}

int cli_fail_usage(const struct options *options, const struct error *error)
{
    log_error("%s (see `tallyho %s --help`)", error->text, options->command);
    return EXIT_USAGE;
}
