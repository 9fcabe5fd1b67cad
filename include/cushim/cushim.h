/* cushim: use an NVIDIA GPU where there is one, and run on where there is none. This header brings
 * in all the others but channel.h, and the two that need cuda.h: driver.h and mock.h. The rules
 * that every function follows are in base.h. */
#ifndef CUSHIM_H
#define CUSHIM_H

#include <cushim/context.h>
#include <cushim/copier.h>
#include <cushim/device.h>
#include <cushim/event.h>
#include <cushim/ipc.h>
#include <cushim/loader.h>
#include <cushim/marshal.h>
#include <cushim/memory.h>
#include <cushim/memtable.h>
#include <cushim/module.h>
#include <cushim/pool.h>
#include <cushim/status.h>
#include <cushim/stream.h>
#include <cushim/typed.h>
#include <cushim/version.h>

#endif
