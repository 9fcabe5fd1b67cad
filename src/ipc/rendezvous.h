/* Two processes find each other by a socket's path. */
#ifndef CUSHIM_IPC_RENDEZVOUS_H
#define CUSHIM_IPC_RENDEZVOUS_H

#include <cushim/status.h>

/* Each gives a connected socket, which the caller closes. */
cushim_status cushim_rendezvous_listen(const char *call, int *out, const char *path, bool any_user,
                                       uint64_t deadline);
cushim_status cushim_rendezvous_connect(const char *call, int *out, const char *path, uint64_t deadline);

cushim_status cushim_rendezvous_check_path(const char *call, const char *path);
cushim_status cushim_rendezvous_check_user(const char *call, int socket);

#endif
