/* On other systems than Apple's, adapter.c loads the mock and declares the mock's target. */
static struct platform find_platform(void) {
    static const char library[] = "libobjtag-mock-foundation.so";
    void *handle = dlopen(library, RTLD_NOW);
    const struct objtag_target *target = handle ? dlsym(handle, "objtag_mock_target") : NULL;
    if (!target) {
        fprintf(stderr, "foundation adapter: this needs macOS, or the mock library: %s\n",
                dlerror());
        exit(2);
    }
    const char *environment = target->environment[0] ? "-simulator" : "";
    const char *system = "libobjtag-mock-system.so";
    return (struct platform){library, library, system, "", target->arch, target->os, environment};
}
