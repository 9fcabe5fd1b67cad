#include "settings.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_uint topics;
static cushim_log_fn callback;
static void *callback_user;

static void write_line(unsigned topic, const char *line) {
    if (callback)
        callback(topic, line, callback_user);
    else
        fprintf(stderr, "cushim: %s\n", line);
}

void cushim_log_configure(const settings *chosen) {
    callback = chosen->log_callback;
    callback_user = chosen->log_user;
    topics = chosen->log;
    if (chosen->unknown_log_topic)
        write_line(CUSHIM_LOG_LOAD,
                   "CUSHIM_LOG names an unknown topic; the topics are load, calls, memory and all");
}

bool cushim_log_wants(unsigned topic) {
    return topics & topic;
}

void cushim_log(unsigned topic, const char *format, ...) {
    if (!cushim_log_wants(topic))
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char line[4 * sizeof text];
    char *end = line;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == 0x7f)
            end += snprintf(end, 5, "\\x%02x", *at);
        else
            *end++ = (char)*at;
    }
    *end = '\0';
    write_line(topic, line);
}
