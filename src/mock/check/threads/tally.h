/* Counts a launch's races by their pair of instructions, so that a million threads that make one mistake cost
 * one report. Thread-safe. */
#ifndef CUSHIM_MOCK_THREADS_TALLY_H
#define CUSHIM_MOCK_THREADS_TALLY_H

#include "client.h"
#include "os/lock.h"

typedef struct {
    detector_client *client;
    os_mutex lock;
    hash_map pairs;
} race_tally;

void mock_race_tally_start(race_tally *tally, detector_client *client);
void mock_race_tally_add(race_tally *tally, const thread_race *race);
/* Tells the client of the repeats, and frees the tally. */
void mock_race_tally_finish(race_tally *tally);

#endif
