/* host FIRST SECOND: loads, uses and unloads two plugins over and over, and says where they ran. */
#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int results;

static void need(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "host: %s\n", what);
        exit(1);
    }
}

static void use(void *plugin) {
    int (*round_trip)(int);
    void *symbol = dlsym(plugin, "round_trip");
    need(symbol != NULL, "no function");
    memcpy(&round_trip, &symbol, sizeof symbol);
    int result = round_trip(42);
    need(abs(result) == 42 && (!results || result == results), "a wrong result");
    results = result;
}

/* The thread outlives the plugins, and so would any destructor of its data that they left. */
static void *cycle(void *arguments) {
    char **paths = arguments;
    void *first = dlopen(paths[0], RTLD_NOW);
    void *second = dlopen(paths[1], RTLD_NOW);
    need(first && second, "cannot load");
    use(first);
    use(second);
    dlclose(first);
    need(!dlopen(paths[0], RTLD_NOW | RTLD_NOLOAD), "the plugin stayed loaded");
    use(second);
    dlclose(second);
    return NULL;
}

static void run_cycles(int count, char **paths) {
    for (pthread_t thread; count-- > 0;)
        need(!pthread_create(&thread, NULL, cycle, paths) && !pthread_join(thread, NULL), "no thread");
}

static int descriptors(void) {
    DIR *listing = opendir("/proc/self/fd");
    int count = 0;
    while (listing && readdir(listing))
        count++;
    need(listing && closedir(listing) == 0, "no /proc");
    return count;
}

int main(int count, char **arguments) {
    need(count == 3, "usage: host FIRST SECOND");
    run_cycles(20, arguments + 1);
    size_t heap = mallinfo2().uordblks;
    int open = descriptors();
    run_cycles(200, arguments + 1);
    /* The mock keeps a few call stacks for each address that a plugin was loaded at. */
    need(mallinfo2().uordblks < heap + 100000 && descriptors() == open, "something leaks");

    /* No fork handler of theirs is left. */
    int status = 1;
    if (fork() == 0)
        _exit(0);
    need(wait(&status) > 0 && status == 0, "the child crashed");
    return puts(results > 0 ? "gpu 42" : "cpu") < 0;
}
