#include "report.h"

#include "board.h"
#include "symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

mock_party mock_party_of(mock_action action, const mock_origin *origin, uintptr_t stream) {
    mock_party party = {.action = action, .slot = origin->slot, .process = getpid(), .stream = stream};
    if (origin->kernel)
        snprintf(party.kernel, sizeof party.kernel, "%s", origin->kernel);
    if (origin->trace)
        party.trace = *origin->trace;
    return party;
}

mock_stream_name mock_name_stream(uintptr_t stream) {
    mock_stream_name name = {""};
    if (stream == (uintptr_t)CU_STREAM_LEGACY)
        name = (mock_stream_name){"the legacy stream"};
    else if (stream % 16 == (uintptr_t)CU_STREAM_PER_THREAD)
        snprintf(name.text, sizeof name.text, "the stream of thread %" PRIuPTR, stream / 16);
    else if (stream)
        snprintf(name.text, sizeof name.text, "stream 0x%" PRIxPTR, stream);
    return name;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t key_of(const mock_draft *draft) {
    uint64_t key = draft->kind;
    for (const mock_party *party = draft->parties; party < draft->parties + smaller(draft->party_count, 2);
         party++) {
        uint64_t hash = mix(mix(1, party->slot), party->action);
        for (const char *letter = party->kernel; *letter; letter++)
            hash = mix(hash, (unsigned char)*letter);
        for (unsigned i = 0; i < party->trace.depth; i++)
            hash = mix(mix(hash, party->trace.binaries[i]), party->trace.offsets[i]);
        key += hash; /* in either order */
    }
    return key;
}

static void describe(mock_described_call *out, const mock_party *party) {
    static const char *const actions[] = {"read",   "written", "updated atomically", "written", "allocated",
                                          "freed",  "created", "destroyed",          "used",    "held up",
                                          "noticed"};
    snprintf(out->function, sizeof out->function, "%s", cushim_slot_name(party->slot));
    snprintf(out->action, sizeof out->action, "%s", actions[party->action]);
    memcpy(out->kernel, party->kernel, sizeof out->kernel);
    memcpy(out->stream, mock_name_stream(party->stream).text, sizeof out->stream);
    out->process = party->process;
    mock_trace_describe(out, &party->trace);
}

static void add(const mock_draft *draft, uint64_t key) {
    mock_finding *finding = &board->findings[board->finding_count];
    *finding = (mock_finding){
        .key = key, .count = 1, .kind = draft->kind, .place = draft->place, .call_count = draft->party_count};
    snprintf(finding->summary, sizeof finding->summary, "%s", draft->summary);
    snprintf(finding->remedy, sizeof finding->remedy, "%s", draft->remedy);
    for (unsigned i = 0; i < draft->party_count; i++)
        describe(&finding->calls[i], &draft->parties[i]);
    board->finding_count++;
    char *text = mock_finding_text(finding);
    fprintf(stderr, "cushim mock: %s", text ? text : "a finding, with no memory to describe it\n");
    free(text);
}

void mock_report(const mock_draft *draft) {
    int saved = errno;
    uint64_t key = key_of(draft);
    mock_board_lock();
    unsigned index = 0;
    while (index < board->finding_count && board->findings[index].key != key)
        index++;
    if (index < board->finding_count)
        board->findings[index].count++;
    else if (index < FINDING_LIMIT)
        add(draft, key);
    else
        board->findings_left_out++;
    mock_board_unlock();
    errno = saved;
}
