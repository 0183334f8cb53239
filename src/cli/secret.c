#include "ovx/secret.h"
#include "cli/cli.h"

int command_secret(int argc, char **argv)
{
    const struct options options = {
        "secret", "FILE",
        "Makes a strong password for the operator link in FILE, which must not exist.",
        .least_words = 1, .most_words = 1};
    struct option_words words;
    struct error error;
    int status;
    if (!cli_parse(&options, argc, argv, NULL, &words, &status))
        return status;
    return secret_create(words.items[0], &error) ? EXIT_SUCCESS : cli_fail(&error);
}
