#include "tally.h"

#include "harmless.h"
#include "util/numbers.h"

typedef struct {
    uintptr_t instructions[2]; /* the key */
    thread_race first;
    uint64_t repeats;
    bool is_harmless;
} tallied_pair;

void mock_race_tally_start(race_tally *tally, detector_client *client) {
    *tally = (race_tally){.client = client};
    cushim_os_mutex_init(&tally->lock);
}

void mock_race_tally_add(race_tally *tally, const thread_race *race) {
    uintptr_t a = (uintptr_t)race->earlier.instruction, b = (uintptr_t)race->later.instruction;
    tallied_pair fresh = {.instructions = {MIN(a, b), MAX(a, b)}, .first = *race};
    cushim_os_lock(&tally->lock);
    tallied_pair *pair =
        cushim_map_get(&tally->pairs, cushim_key_bytes(fresh.instructions, sizeof fresh.instructions));
    if (pair) {
        pair->repeats++;
    } else {
        fresh.is_harmless = mock_is_harmless_load(tally->client->functions, &race->earlier, &race->later);
        tallied_pair *kept = malloc(sizeof *kept);
        if (kept)
            *kept = fresh;
        if (kept && !cushim_map_put(&tally->pairs,
                                    cushim_key_bytes(kept->instructions, sizeof kept->instructions), kept))
            free(kept);
    }
    cushim_os_unlock(&tally->lock);
    if (!pair && !fresh.is_harmless)
        tally->client->found(tally->client, race, 1);
}

void mock_race_tally_finish(race_tally *tally) {
    const map_entry *entry;
    for (size_t at = 0; (entry = cushim_map_next(&tally->pairs, &at));) {
        tallied_pair *pair = entry->value;
        if (pair->repeats && !pair->is_harmless)
            tally->client->found(tally->client, &pair->first, pair->repeats);
        free(pair);
    }
    cushim_map_clear(&tally->pairs);
    cushim_os_mutex_destroy(&tally->lock);
}
