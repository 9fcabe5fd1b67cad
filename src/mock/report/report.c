#include "report.h"

#include "os/cancel.h"
#include "os/demangle.h"
#include "os/process.h"
#include "shared_state.h"
#include "symbols.h"

#include <errno.h>

mock_call_site mock_call_site_of(mock_action action, const mock_origin *origin, uintptr_t stream) {
    mock_call_site site = {
        .action = action, .process = cushim_os_process_id(), .stream = stream, .node = origin->node};
    snprintf(site.function, sizeof site.function, "%s", origin_name(origin));
    if (origin->kernel)
        snprintf(site.kernel, sizeof site.kernel, "%s", origin->kernel);
    if (origin->stack)
        site.stack = *origin->stack;
    return site;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t mix_text(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = mix(hash, (unsigned char)*text);
    return hash;
}

/* One line of the user's is one mistake, whichever kernels it is compiled into. */
static uint64_t hash_place(const mock_place *place, const char *kernel) {
    uint64_t hash = place->depth && !place->is_in_toolkit ? 1 : mix_text(1, kernel);
    return place->depth ? mix(mix_text(hash, place->lines->file), place->lines->line)
                        : mix(hash, place->ptx_line);
}

static uint64_t key_of(const mock_pending_report *pending) {
    uint64_t key = pending->kind;
    for (const mock_call_site *site = pending->sites; site < pending->sites + MIN(pending->site_count, 2);
         site++) {
        const mock_place *place = &pending->places[site - pending->sites];
        if (place->ptx_line) {
            key += hash_place(place, site->kernel);
            continue;
        }
        /* A kernel's mistake is the same in every allocation. */
        if (pending->places->ptx_line && site->action == ACTION_ALLOCATE)
            continue;
        uint64_t hash = mix_text(mix_text(mix(1, site->action), site->function), site->kernel);
        for (unsigned i = 0; i < site->stack.depth; i++)
            hash =
                mix(mix(hash, mock_shared()->binary_hashes[site->stack.binaries[i]]), site->stack.offsets[i]);
        key += hash; /* in either order */
    }
    return key;
}

static void describe(mock_described_call *out, const mock_call_site *site) {
    static const char *const actions[] = {"read",    "written", "updated atomically", "written", "allocated",
                                          "freed",   "created", "destroyed",          "used",    "held up",
                                          "noticed", "run"};
    memcpy(out->function, site->function, sizeof out->function);
    snprintf(out->action, sizeof out->action, "%s", actions[site->action]);
    memcpy(out->kernel, site->kernel, sizeof out->kernel);
    memcpy(out->stream, mock_name_stream(site->stream).text, sizeof out->stream);
    if (site->node.graph)
        snprintf(out->stream, sizeof out->stream, "node %u of graph %u", site->node.node, site->node.graph);
    out->process = site->process;
    mock_stack_describe(mock.shared_state, out, &site->stack);
    /* nvcc gives each kernel a host function of the same name, which only launches it. */
    size_t length = strlen(out->kernel);
    if (out->depth > 1 && strchr(out->kernel, '(') &&
        strncmp(out->frames->function, out->kernel, length) == 0)
        memmove(out->frames, out->frames + 1, --out->depth * sizeof *out->frames);
}

static void describe_variable(mock_finding *finding, const mock_pending_report *pending) {
    char *demangled = cushim_os_demangle(pending->variable);
    const char *name = demangled ? demangled : pending->variable;
    /* A function's variable has its own name last. */
    size_t length = strlen(name), room = sizeof finding->variable - sizeof "...";
    snprintf(finding->variable, sizeof finding->variable, "%s%s", length > room ? "..." : "",
             name + length - MIN(length, room));
    snprintf(finding->space, sizeof finding->space, "%s", ptx_space_word(pending->space));
    free(demangled);
}

static void describe_finding(mock_finding *finding, const mock_pending_report *pending, uint64_t key) {
    *finding = (mock_finding){.key = key,
                              .count = 1 + pending->repeats,
                              .kind = pending->kind,
                              .memory = pending->memory,
                              .call_count = pending->site_count};
    snprintf(finding->summary, sizeof finding->summary, "%s", pending->summary);
    snprintf(finding->remedy, sizeof finding->remedy, "%s", pending->remedy);
    for (unsigned i = 0; i < pending->site_count; i++)
        describe(&finding->calls[i], &pending->sites[i]);
    for (size_t i = 0; i < COUNT_OF(pending->places); i++)
        finding->calls[i].place = pending->places[i];
    if (pending->variable)
        describe_variable(finding, pending);
}

static void print(mock_finding *finding) {
    if (finding->kind == CUSHIM_MOCK_FINDING_LEAK && mock.holds_back_leaks)
        return;
    char *text = mock_finding_text(finding);
    mock_print_lines(text ? text : "a finding, with no memory to describe it");
    free(text);
    finding->printed_to = cushim_os_shared_identity(fileno(stderr));
}

static bool was_suppressed(const mock_shared_data *run, uint64_t key) {
    for (size_t i = 0; i < MIN(run->suppressed_key_count, (size_t)SUPPRESSED_KEY_LIMIT); i++)
        if (run->suppressed_keys[i] == key)
            return true;
    return false;
}

static void add(const mock_pending_report *pending, uint64_t key) {
    mock_shared_data *run = mock_shared();
    mock_finding *finding = &run->findings[run->finding_count];
    describe_finding(finding, pending, key);
    if (mock_is_suppressed(&run->suppressions, finding)) {
        run->suppressed_keys[run->suppressed_key_count++ % SUPPRESSED_KEY_LIMIT] = key;
        run->suppressed_count += finding->count;
        return;
    }
    mock_suggest_suppression(finding);
    run->finding_count++;
    print(finding);
    MOCK_NOTIFY(finding_made, mock_finding_kind_name(finding->kind), finding->summary);
}

void mock_report(const mock_pending_report *pending) {
    int saved = errno;
    int cancel = cushim_os_cancel_defer();
    uint64_t key = key_of(pending);
    mock_shared_state_lock(mock.shared_state);
    unsigned index = 0;
    while (index < mock_shared()->finding_count && mock_shared()->findings[index].key != key)
        index++;
    if (index < mock_shared()->finding_count)
        mock_shared()->findings[index].count += 1 + pending->repeats;
    else if (was_suppressed(mock_shared(), key))
        mock_shared()->suppressed_count += 1 + pending->repeats;
    else if (index < FINDING_LIMIT)
        add(pending, key);
    else
        mock_shared()->findings_left_out++;
    mock_shared_state_unlock(mock.shared_state);
    cushim_os_cancel_restore(cancel);
    errno = saved;
}
