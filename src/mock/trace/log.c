#include "log.h"

mock_trace_log *mock_trace_log_create(mock_shared_data *run) {
    if (!cushim_os_shared_create(&run->trace_id, sizeof(mock_trace_log)))
        return NULL;
    run->is_traced = true;
    return cushim_os_shared_map(NULL, run->trace_id.descriptor, 0, sizeof(mock_trace_log));
}

mock_trace_log *mock_trace_log_open(const mock_shared_data *run) {
    int file = cushim_os_shared_open(&run->trace_id);
    if (file < 0)
        return NULL;
    mock_trace_log *log =
        cushim_os_shared_size(file) == sizeof *log ? cushim_os_shared_map(NULL, file, 0, sizeof *log) : NULL;
    cushim_os_shared_close(file);
    return log;
}

void mock_trace_log_append(mock_trace_log *to, const mock_trace_log *from) {
    uint64_t count = from->count;
    uint64_t first = atomic_fetch_add(&to->count, count);
    for (uint64_t i = 0; i < count && first + i < TRACE_RECORD_LIMIT; i++) {
        mock_trace_record record = from->records[i];
        uint32_t kind = atomic_exchange(&record.kind, TRACE_UNFINISHED);
        record.from += record.from ? first : 0;
        to->records[first + i] = record;
        to->records[first + i].kind = kind;
    }
}
