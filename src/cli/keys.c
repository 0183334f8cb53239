#include <stdlib.h>

#include "cli/cli.h"
#include "crypto/identity.h"

static int print_public_key(const char *summary, int argc, char **argv,
                            bool (*obtain)(struct identity *, const char *, struct error *))
{
    const struct options options = {argv[0], "FILE", summary, .least_words = 1, .most_words = 1};
    struct option_words words;
    int status;
    if (!cli_parse(&options, argc, argv, NULL, &words, &status))
        return status;
    struct identity identity;
    struct error error;
    if (!obtain(&identity, words.items[0], &error))
        return cli_fail(&error);
    puts(key_text(&identity.key).text);
    identity_wipe(&identity);
    return EXIT_SUCCESS;
}

int command_keygen(int argc, char **argv)
{
    return print_public_key("Makes a key in FILE, which must not exist, and prints the public key.",
                            argc, argv, identity_create);
}

int command_pubkey(int argc, char **argv)
{
    return print_public_key("Prints the public key of the key in FILE.", argc, argv, identity_load);
}
