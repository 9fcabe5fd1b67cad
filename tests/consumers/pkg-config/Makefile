CFLAGS = -std=c99 -Wall -Wextra -Wpedantic -Werror
PKG_CONFIG = pkg-config

all: plain dropin mocked

plain: PACKAGES = cushim
dropin: PACKAGES = cushim-dropin
mocked: PACKAGES = cushim-mock cushim-dropin

%: %.c
	$(CC) $(CFLAGS) $< $(LDFLAGS) $$($(PKG_CONFIG) --cflags --libs $(PACKAGES)) -o $@
