/* How many processors this thread can keep busy. */
#ifndef CUSHIM_SRC_COPIER_PROCESSORS_H
#define CUSHIM_SRC_COPIER_PROCESSORS_H

/* The tightest quota of the groups that `membership` (as /proc/self/cgroup) names under `mount`, and of
 * their ancestors, in whole processors and at least 1. INT_MAX if there is none. */
int cushim_processors_in_quota(const char *membership, const char *mount);

/* The lesser of that and the affinity mask. */
int cushim_processors(void);

#endif
