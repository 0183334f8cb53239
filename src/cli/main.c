#include <signal.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/cli.h"
#include "crypto/identity.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} COMMANDS[] = {
#ifdef TALLYHO_WITH_RELAY
    {"demo", command_demo, "run a whole network on this machine, under a simulated sky"},
    {"relay", command_relay, "run a relay"},
    {"mlat", command_mlat, "locate aircraft from their times of arrival"},
#endif
    {"feed", command_feed, "publish a decoder's receptions"},
    {"sub", command_sub, "read a relay's streams"},
    {"inspect", command_inspect, "check, summarise or convert a capture"},
    {"ctl", command_ctl, "operate a running relay"},
    {"secret", command_secret, "make a password for the operator link"},
    {"keygen", command_keygen, "make a key"},
    {"pubkey", command_pubkey, "print a key file's public key"},
};

static void print_commands(FILE *out)
{
    fputs("Usage: tallyho COMMAND [FLAGS]\n\n", out);
    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        fprintf(out, "  %-8s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n`tallyho COMMAND --help` lists a command's flags.\n", out);
}

static int run(int argc, char **argv)
{
    char *help_for_command[] = {argv[1], "--help", NULL};
    if (argc == 2 && strcmp(argv[0], "help") == 0)
        argv = help_for_command;
    const char *name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_commands(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        puts("tallyho " TALLYHO_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT(COMMANDS); i++) {
        struct error error;
        if (strcmp(name, COMMANDS[i].name) == 0)
            return crypto_init(&error) ? COMMANDS[i].run(argc, argv) : cli_fail(&error);
    }
#ifndef TALLYHO_WITH_RELAY
    if (strcmp(name, "relay") == 0 || strcmp(name, "mlat") == 0 || strcmp(name, "demo") == 0) {
        log_error("this program has only the client commands; '%s' needs the full tallyho", name);
        return EXIT_USAGE;
    }
#endif
    log_error("unknown command '%s' (see `tallyho --help`)", name);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_commands(stderr);
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    int status = run(argc - 1, argv + 1);
    if (status == EXIT_SUCCESS && fflush(stdout) != 0) {
        log_error("cannot write the output: %m");
        return EXIT_FAILURE;
    }
    return status;
}
