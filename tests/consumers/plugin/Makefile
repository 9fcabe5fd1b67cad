CFLAGS = -std=gnu11 -Wall -Wextra -Werror
PKG_CONFIG = pkg-config

all: host first.so second.so

host: host.c
	$(CC) $(CFLAGS) $< -pthread -ldl -o $@

%.so: plugin.c
	$(CC) $(CFLAGS) -shared -fPIC $< $(LDFLAGS) $$($(PKG_CONFIG) --cflags --libs cushim) -o $@
